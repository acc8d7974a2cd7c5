import { z } from "zod";
import { strict } from "../core/shapes.ts";
import { GivenCriteria } from "../rubric/own-criteria.ts";
import { CriterionResult, Outcome, Result, Warning } from "../rubric/result.ts";
import { Settings } from "../rubric/settings.ts";
import { Subject } from "../subject/content.ts";
import { ErrorDetails, Label, Metadata, pageFields, Share, Time } from "./common.ts";
import { Paused } from "./models.ts";
import { RefOrRubric } from "./rubrics.ts";
import { SubjectsPlace } from "./subjects-place.ts";

export const Status = z.enum([
  "Pending",
  "Draft",
  "Submitted",
  "Failed",
  "Superseded",
  "Withdrawn",
]);
export type Status = z.infer<typeof Status>;

export const Purpose = z
  .enum(["Evaluation", "ProductionSampling", "Test", "SelfCheck", "Experiment"])
  .describe("Why it was judged. SelfCheck and Experiment stay out of statistics and consensus.");
export type Purpose = z.infer<typeof Purpose>;

export const EvaluatorConfig = strict({
  name: z.string().optional(),
  type: z.string().optional().describe("Used when there is no name."),
  settings: Settings.optional(),
}).meta({ id: "EvaluatorConfig" });
export type EvaluatorConfig = z.infer<typeof EvaluatorConfig>;

/** The fields of any request that say how to judge. */
export const judgingFields = {
  rubric: RefOrRubric,
  evaluator: z.string().optional().describe("Default: the rubric's own, or LLM."),
  settings: Settings.optional(),
  evaluatorConfig: EvaluatorConfig.optional(),
  passThreshold: Share.optional().describe("Overrides the rubric's."),
};
export type Judging = z.infer<z.ZodObject<typeof judgingFields>>;

const { evaluator, settings, passThreshold } = judgingFields;
/** How to judge, where it is to differ from the rubric's own defaults. */
export const choiceFields = { evaluator, settings, passThreshold };
export type Choice = z.infer<z.ZodObject<typeof choiceFields>>;

/** Left unchecked here, since its shape depends on the subject's type. */
export const GivenSubject = z.unknown();

/** The fields of any request that say what to judge. */
export const subjectFields = {
  subject: GivenSubject.optional().describe("Without it, the stored record is judged."),
  subjectType: Label.optional().describe("Default: content."),
  subjectId: Label.optional().describe("Default: the content's digest."),
  criteria: GivenCriteria.optional(),
};
export type SubjectChoice = z.infer<z.ZodObject<typeof subjectFields>>;

export const EvaluationRequest = strict({
  ...judgingFields,
  ...subjectFields,
  contextId: Label.optional().describe("The occasion. It separates consensus cohorts."),
  metadata: Metadata.optional(),
  purpose: Purpose.optional(),
});
export type EvaluationRequest = z.infer<typeof EvaluationRequest>;

/** For the API description. The subject itself is checked later, when it is shaped. */
export const EvaluationBody = EvaluationRequest.extend({ subject: Subject.optional() });

const Sample = CriterionResult.pick({
  level: true,
  value: true,
  notApplicable: true,
  rationale: true,
  quotes: true,
  confidence: true,
  score: true,
}).extend({ model: z.string() });

const FirstAnswer = CriterionResult.pick({
  level: true,
  value: true,
  notApplicable: true,
  confidence: true,
})
  .extend({ expectedScore: z.number().optional() })
  .describe("What a cascade's first model said, where the usual judge answered after it.");
export type FirstAnswer = z.infer<typeof FirstAnswer>;

export const JudgedCriterion = CriterionResult.extend({
  samples: z.array(Sample).optional().describe("Every sample, or panel member's answer."),
  spread: z.number().optional().describe("The highest sample score minus the lowest."),
  mean: z.number().optional().describe("The samples' mean score, before snapping to the scale."),
  probabilities: z.record(z.string(), z.number()).optional().describe("By level label."),
  expectedScore: z
    .number()
    .optional()
    .describe("The levels' scores, weighed by their probabilities."),
  estimated: z
    .boolean()
    .optional()
    .describe("Decision took the model's own estimates, as its tokens gave no probabilities."),
  model: z.string().optional().describe("Under a cascade, who gave this answer."),
  firstAnswer: FirstAnswer.optional(),
}).meta({ id: "JudgedCriterion" });
export type JudgedCriterion = z.infer<typeof JudgedCriterion>;

const PromptPin = z.object({ name: z.string(), revision: z.int(), hash: z.string() });
export const PromptPins = z
  .object({ frame: PromptPin, judge: PromptPin, criterion: PromptPin })
  .partial();
export type PromptPins = z.infer<typeof PromptPins>;

export const RubricPin = z.object({
  id: z.string(),
  key: z.string(),
  versionId: z.string(),
  version: z.string().nullable().describe("Null for a draft or an inline rubric."),
});
export type RubricPin = z.infer<typeof RubricPin>;

export const Usage = z.object({
  calls: z.int(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  cost: z.number().nullable().describe("Null when a model's price is unknown."),
});

const Stage = z.object({
  model: z.string().nullable().describe("Null if it was not asked."),
  usage: Usage,
});

export const CascadeRecord = z
  .object({
    first: Stage,
    judge: Stage,
    changed: z
      .boolean()
      .optional()
      .describe(
        "Set where the subject went whole to both: whether the cascade would have given another verdict.",
      ),
  })
  .meta({ id: "CascadeRecord" });
export type CascadeRecord = z.infer<typeof CascadeRecord>;

export const Evaluation = z
  .object({
    id: z.string(),
    status: Status,
    paused: Paused.optional(),
    ...Result.shape,
    outcome: Outcome.nullable(),
    completeness: z.number().nullable(),
    criteria: z.array(JudgedCriterion).describe("Every node, in tree order."),
    explanation: z.string().nullable(),
    warnings: z.array(Warning),
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    unjudged: z
      .boolean()
      .describe("An answer was clamped, missing or left out. It never passes, and enters no mean."),
    withheld: z
      .literal(true)
      .optional()
      .describe("This key is reviewing the subject, so it is shown no answer, and `unjudged`."),
    rubric: RubricPin,
    passThreshold: z.number().nullable(),
    subjectType: z.string(),
    subjectId: z.string(),
    subjectDigest: z.string().nullable().describe("Null for a batch item with no usable subject."),
    contextId: z.string().nullable(),
    evaluator: z.object({ name: z.string(), type: z.string(), settings: Settings }),
    prompts: PromptPins,
    fingerprint: z.string().nullable().describe("Of the evaluator, settings, prompts and model."),
    rater: z.string().nullable().describe("A person, or an evaluator, judge and model."),
    model: z.string().nullable(),
    modelReason: z.string().nullable(),
    usage: Usage,
    cascade: CascadeRecord.optional(),
    reused: z.boolean(),
    reusedFrom: z.string().nullable(),
    purpose: Purpose,
    agentId: z.string().nullable(),
    batchId: z.string().nullable(),
    batchIndex: z.int().nullable(),
    metadata: z.record(z.string(), z.unknown()),
    createdAt: z.string(),
    finishedAt: z.string().nullable(),
    erasedAt: z.string().nullable(),
  })
  .meta({ id: "Evaluation" });
export type Evaluation = z.infer<typeof Evaluation>;

export const FailedReply = z
  .object({ error: ErrorDetails, evaluation: Evaluation })
  .meta({ id: "CouldNotJudge" });

export const historyFields = {
  rubric: z.string().optional().describe("A ref. Without a suffix, every version."),
  subjectType: z.string().optional(),
  subjectId: z.string().optional(),
  subjectDigest: z.string().optional(),
  contextId: z.string().optional(),
  status: Status.optional(),
  outcome: Outcome.optional(),
  passed: z
    .enum(["true", "false"])
    .optional()
    .describe("Neither takes an evaluation whose `passed` is null."),
  purpose: Purpose.optional(),
  evaluator: z.string().optional(),
  model: z.string().optional(),
  agentId: z.string().optional(),
  batch: z.string().optional().describe("A batch's id. Its items then come in input order."),
  metadata: z
    .record(z.string(), z.string())
    .optional()
    .describe("Written as `metadata.KEY=`, so each key of this map starts with `metadata.`."),
  from: Time.optional().describe("Inclusive."),
  to: Time.optional().describe("Exclusive."),
};
export type HistoryFilter = z.infer<z.ZodObject<typeof historyFields>>;

export const HistoryQuery = strict({ ...historyFields, ...pageFields });
export type HistoryQuery = z.infer<typeof HistoryQuery>;

export const ExportFormat = z.enum(["csv", "jsonl"]);
export type ExportFormat = z.infer<typeof ExportFormat>;

export const ExportQuery = strict({
  ...historyFields,
  format: ExportFormat.default("csv"),
  subjects: SubjectsPlace.optional(),
});

export const ModelCall = z
  .object({
    label: z.string().describe("Which of the evaluation's calls this was an attempt at."),
    model: z.string(),
    request: z.record(z.string(), z.unknown()).describe("The body as sent."),
    status: z.int().nullable().describe("Null when no answer came."),
    response: z.unknown().describe("The body as received."),
    error: z.string().nullable(),
    durationMs: z.number(),
    ...Usage.omit({ calls: true }).shape,
  })
  .meta({ id: "ModelCall" });
export type ModelCall = z.infer<typeof ModelCall>;
