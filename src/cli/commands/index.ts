import type { Command } from "commander";

/** One line a command or group, in the order of the help. Only the one that is run is loaded. */
export const commands: Record<string, () => Promise<{ default: Command }>> = {
  serve: () => import("./serve.ts"),
  rubric: () => import("./rubric.ts"),
  evaluate: () => import("./evaluate.ts"),
  batch: () => import("./batch.ts"),
  history: () => import("./history.ts"),
  subject: () => import("./subject.ts"),
  sources: () => import("./sources.ts"),
  sinks: () => import("./sinks.ts"),
  keys: () => import("./keys.ts"),
  stats: () => import("./stats.ts"),
  drift: () => import("./drift.ts"),
  consensus: () => import("./consensus.ts"),
  agreement: () => import("./agreement.ts"),
  diagnose: () => import("./diagnose.ts"),
  compare: () => import("./compare.ts"),
  prompt: () => import("./prompt/index.ts"),
  evaluators: () => import("./evaluators.ts"),
  models: () => import("./models.ts"),
  doctor: () => import("./doctor.ts"),
  agents: () => import("./agents.ts"),
  "self-check": () => import("./self-check.ts"),
  calibrate: () => import("./calibrate.ts"),
  "audit-trail": () => import("./audit-trail.ts"),
};
