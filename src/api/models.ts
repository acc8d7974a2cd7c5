import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { ModelProfile } from "../models/profile.ts";
import { Settings } from "../rubric/settings.ts";
import { Label } from "./common.ts";

export const Model = z
  .object({
    ...ModelProfile.shape,
    secretSet: z.boolean().nullable().describe("Whether the server has the secret that it names."),
    spentToday: z.number().nullable().describe("Since midnight UTC. Null without dailySpendCap."),
    updatedAt: z.string(),
  })
  .meta({ id: "Model" });
export type Model = z.infer<typeof Model>;

export const DoctorRequest = strict({
  models: z.array(Label).min(1).max(100).optional().describe("Default: every configured model."),
  timeoutMs: Settings.shape.timeoutMs.describe("For each attempt. Default: 30 seconds."),
});
export type DoctorRequest = z.infer<typeof DoctorRequest>;

const Check = z.object({
  kind: z.enum(["configuration", "model"]),
  name: z.string(),
  status: z.enum(["Ok", "Warning", "Problem"]),
  message: z.string().describe("What was found, and what to do about it."),
});
export type Check = z.infer<typeof Check>;

export const DoctorReport = z
  .object({ ok: z.boolean().describe("No check found a Problem."), checks: z.array(Check) })
  .meta({ id: "DoctorReport" });
export type DoctorReport = z.infer<typeof DoctorReport>;

export const Paused = z
  .object({
    model: z.string(),
    reason: z.enum(["Down", "RateLimited", "KeyRefused"]),
    message: z.string().describe("The cause, and what would mend it."),
    since: z.string(),
    nextAttemptAt: z.string(),
    failsAt: z.string().describe("The earliest time at which work that waits is given up."),
  })
  .describe("The work is waiting for a model, and will go on unasked.")
  .meta({ id: "Paused" });
export type Paused = z.infer<typeof Paused>;

export const Pauses = z.object({
  items: z.array(
    z.object({ ...Paused.shape, waiting: z.int().describe("Evaluations that wait for it.") }),
  ),
});
export type Pauses = z.infer<typeof Pauses>;
