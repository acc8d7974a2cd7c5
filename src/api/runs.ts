import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { GivenCriteria } from "../rubric/own-criteria.ts";
import { Outcome } from "../rubric/result.ts";
import { RunComparison } from "../stats/run-comparison.ts";
import { PassConditions, RunResult } from "../stats/run-decision.ts";
import { Batch, BatchRequest } from "./batches.ts";
import { Label, Metadata, pageFields, Share } from "./common.ts";
import { choiceFields, GivenSubject, RubricPin, Usage } from "./evaluations.ts";
import { RefOrRubric } from "./rubrics.ts";
import { WholeSuite } from "./tests.ts";

export const RubricSource = z
  .enum(["run", "oracle", "test", "suite", "ancestor", "agent", "criteria"])
  .describe(
    "What chose the rubric. With `criteria` it is builtin:checklist, as the case has only its own.",
  );
export type RubricSource = z.infer<typeof RubricSource>;

/** What a score was measured with. Two scores can be compared only when these are equal. */
export const Yardstick = z.object({
  rubricHash: z.string().describe("Of the rubric's content."),
  fingerprint: z.string().nullable().describe("Of the evaluator, settings, prompts and model."),
  passThreshold: Share.nullable(),
});
export type Yardstick = z.infer<typeof Yardstick>;

export const Marks = z.object({
  score: Share.nullable().describe("Null for an output that could not be judged."),
  passed: z.boolean().nullable(),
  criteria: z.array(z.object({ key: z.string(), score: Share.nullable() })).max(LIMITS.criteria),
  ownGateFailed: z
    .boolean()
    .optional()
    .describe(
      "Whether the case's own criteria or checks failed it whatever its score, if it has any.",
    ),
});
export type Marks = z.infer<typeof Marks>;

export const BaselineCase = z.object({
  name: Label,
  inputDigest: Label.nullable(),
  criteriaDigest: Label.optional(),
  ...Yardstick.shape,
  verdicts: z.array(Marks).max(LIMITS.runRepeats).describe("One for each of its outputs."),
});
export type BaselineCase = z.infer<typeof BaselineCase>;

export const RunRequest = strict({
  test: Label.optional().describe("A stored test."),
  suite: Label.optional().describe("A stored suite, with those inside it."),
  definition: WholeSuite.optional().describe("A suite that is not stored."),
  rubric: RefOrRubric.optional().describe("Beats every other choice of rubric."),
  ...choiceFields,
  repeats: z.int().min(1).max(LIMITS.runRepeats).default(1),
  sendOutputs: z
    .boolean()
    .optional()
    .describe("The outputs will come through /outputs. Otherwise the recorded ones are judged."),
  gate: PassConditions.optional().describe("Overrides a stored suite's, field by field."),
  baselineRun: z.string().optional().describe("The id of an earlier run to compare with."),
  baseline: strict({ name: Label, cases: z.array(BaselineCase).max(LIMITS.runCases) })
    .optional()
    .describe("Verdicts kept elsewhere. Send the outputs of cases that come back `rejudged`."),
  concurrency: BatchRequest.shape.concurrency,
  metadata: Metadata.optional(),
})
  .refine(
    ({ test, suite, definition }) => [test, suite, definition].filter(Boolean).length === 1,
    "Give one of test, suite and definition.",
  )
  .refine(
    ({ baseline, baselineRun }) => !(baseline && baselineRun),
    "Give baseline or baselineRun, not both.",
  );
export type RunRequest = z.infer<typeof RunRequest>;

export const Side = z.enum(["current", "baseline"]);
export type Side = z.infer<typeof Side>;

export const RunOutput = strict({
  subject: GivenSubject.optional().describe("As in an evaluation."),
  criteria: GivenCriteria.optional().describe("For a case that gave a criteriaDigest."),
  error: z.string().min(1).max(1000).optional().describe("Why the target gave no output."),
}).refine(
  ({ subject, error }) => (subject === undefined) !== (error === undefined),
  "Give subject or error.",
);
export type RunOutput = z.infer<typeof RunOutput>;

export const RunOutputs = strict({
  side: Side.default("current"),
  offset: z.int().min(0).describe("The index of the first. Those already held are skipped."),
  outputs: z
    .array(RunOutput)
    .max(LIMITS.runOutputs)
    .describe("In the order of the run's cases, with a case's repeats together."),
  nextWithinSeconds: z
    .int()
    .min(1)
    .max(86_400)
    .optional()
    .describe("The run is abandoned if no part, even an empty one, follows in time. Default 3600."),
});
export type RunOutputs = z.infer<typeof RunOutputs>;

export const RunJudging = z.object({
  rubric: RubricPin,
  evaluator: Batch.shape.evaluator,
  ...Yardstick.shape,
  gates: z
    .array(z.object({ key: z.string(), minimum: z.number() }))
    .optional()
    .describe("The rubric's gates, whose failures are compared with the baseline's."),
  sources: z.array(RubricSource),
  batchId: z.string(),
  baselineBatchId: z.string().nullable().describe("Judges the baseline's outputs again."),
});
export type RunJudging = z.infer<typeof RunJudging>;

export const RunBaseline = z.object({
  name: z.string(),
  runId: z.string().nullable(),
  rejudged: z.int().describe("Cases judged again, as their rubric or judge had changed."),
});
export type RunBaseline = z.infer<typeof RunBaseline>;

export const Run = z
  .object({
    id: z.string(),
    name: z.string().describe("Of the test or suite."),
    status: Batch.shape.status,
    abandoned: Batch.shape.abandoned,
    paused: Batch.shape.paused,
    cases: z.int(),
    repeats: z.int(),
    total: z.int().describe("Outputs to judge, the baseline's included."),
    received: z.int(),
    submitted: z.int(),
    failed: z.int().describe("Failed evaluations, a target's failures among them."),
    result: RunResult.nullable().describe("Null while it is Running, or if it was cancelled."),
    gate: PassConditions,
    baseline: RunBaseline.nullable(),
    judgings: z.array(RunJudging).describe("Each rubric and judge in use, pinned at the start."),
    warnings: z.array(z.string()),
    usage: Usage,
    metadata: z.record(z.string(), z.unknown()),
    createdAt: z.string(),
  })
  .meta({ id: "Run" });
export type Run = z.infer<typeof Run>;

export const RunQuery = strict({ name: z.string().optional(), ...pageFields });
export type RunQuery = z.infer<typeof RunQuery>;

export const RunVerdict = z.object({
  evaluationId: z.string(),
  ...Marks.shape,
  outcome: Outcome.nullable(),
  subjectDigest: z.string().nullable().describe("Null when there is no output, or it was erased."),
  error: z.object({ code: z.string(), message: z.string() }).nullable(),
});
export type RunVerdict = z.infer<typeof RunVerdict>;

export const RunCase = z
  .object({
    name: z.string(),
    suite: z.string().nullable(),
    critical: z.boolean(),
    inputDigest: z.string().nullable(),
    criteriaDigest: z
      .string()
      .optional()
      .describe("Of its own criteria and checks, if it has any."),
    status: z
      .enum(["Pending", "Passed", "Failed", "Scored", "Unjudged"])
      .describe("Failed if any repeat failed. Scored where the rubric has no threshold."),
    score: z.number().nullable().describe("The mean of its repeats."),
    baselineScore: z.number().nullable(),
    rubric: RubricPin,
    rubricSource: RubricSource,
    judging: z.int().describe("An index into the run's judgings."),
    verdicts: z.array(RunVerdict),
    rejudged: z.int().describe("How many of the baseline's outputs are judged again."),
  })
  .meta({ id: "RunCase" });
export type RunCase = z.infer<typeof RunCase>;

export const RunComparisonQuery = strict({
  baseline: z.string().optional().describe("Another run's id. Default: the run's own baseline."),
});
export type RunComparisonQuery = z.infer<typeof RunComparisonQuery>;

export const RunComparisonReply = z.object({
  ...RunComparison.shape,
  incomparable: z
    .array(z.string())
    .describe("Cases left out because the two runs differ in their input, rubric or judge."),
});
export type RunComparisonReply = z.infer<typeof RunComparisonReply>;
