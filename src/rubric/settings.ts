import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { byteLength } from "../core/values.ts";

const Name = z.string().min(1).max(200);
const Share = z.number().min(0).max(1);

export const CASCADE_DEFAULTS = { auditRate: 0.02, maxChanged: 0.05 };

const Cascade = strict({
  model: Name.describe("Answers first. The usual judge gets only what it doubts."),
  minConfidence: Share.describe("An answer with less confidence goes to the usual judge."),
  evaluator: z
    .enum(["LLM", "Decision"])
    .optional()
    .describe("How it is asked. Default: as the usual judge is."),
  auditRate: Share.optional().describe(
    "The share of subjects that go whole to both. Default 0.02.",
  ),
  maxChanged: Share.optional().describe("Drift alerts when more verdicts change. Default 0.05."),
});

/** How an evaluator is to judge. A rubric may carry defaults; a call overrides them by field. */
export const Settings = strict({
  mode: z.enum(["SinglePass", "PerCriterion"]).optional(),
  samples: z.int().min(1).max(LIMITS.samples).optional(),
  aggregate: z.enum(["median", "mean"]).optional(),
  model: Name.optional().describe("A profile, or else a model on the default server. Pins it."),
  tier: Name.optional().describe("Picks among the profiles of the pinned model."),
  panel: z.array(Name).min(1).max(LIMITS.panel).optional().describe("Models that each judge."),
  cascade: Cascade.optional(),
  scoreBy: z
    .enum(["answer", "expected"])
    .optional()
    .describe("With `expected`, an answer that has probabilities scores its expectedScore."),
  modelSelection: z.enum(["Auto", "Judge"]).optional(),
  judge: Name.optional().describe("The judge prompt, as name or name@revision."),
  systemPrompt: Name.optional().describe("The frame prompt, as name or name@revision."),
  criterionPrompt: Name.optional().describe("The criterion prompt, as name or name@revision."),
  agent: Name.optional().describe("The Agent evaluator's judge prompt."),
  onBadAnswer: z.enum(["fail", "lenient"]).optional(),
  checklistThreshold: Share.optional().describe(
    "The share of its own points that a subject needs beside a rubric's criteria. Default 0.7.",
  ),
  judgeThreshold: Share.optional().describe(
    "The score at which an automated verdict passes. People's verdicts keep the rubric's threshold. Dropped when a call names another evaluator, model or prompt.",
  ),
  timeoutMs: z.int().min(1).max(600_000).optional().describe("For each attempt at a model call."),
  deadlineMs: z
    .int()
    .min(1)
    .max(86_400_000)
    .optional()
    .describe("For a whole evaluation, with its retries, repairs and waits."),
  maxTokens: z
    .int()
    .min(1)
    .max(1_000_000)
    .optional()
    .describe("The most that one reply may hold, thinking included."),
  temperature: z.number().min(0).max(2).optional(),
  reuse: z.boolean().optional(),
  extensions: z
    .record(z.string(), z.unknown())
    .refine(
      (extensions) => byteLength(JSON.stringify(extensions)) <= LIMITS.extensionsBytes,
      `It is over the limit of ${LIMITS.extensionsBytes} bytes.`,
    )
    .optional(),
}).meta({ id: "Settings" });
export type Settings = z.infer<typeof Settings>;
