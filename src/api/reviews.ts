import { z } from "zod";
import { LIMITS } from "../core/limits.ts";
import { strict } from "../core/shapes.ts";
import { byteLength } from "../core/values.ts";
import { Answer } from "../rubric/result.ts";
import { Rubric } from "../rubric/schema.ts";
import { Content } from "../subject/content.ts";
import { Label, pageFields } from "./common.ts";
import { Evaluation, RubricPin, subjectFields } from "./evaluations.ts";

/** Normalises a name, so that stray spaces or Unicode forms do not make a second person. */
export function tidyName(name: string): string {
  return name.normalize("NFKC").replace(/\s+/g, " ").trim();
}

export const Reviewer = z.string().overwrite(tidyName).pipe(Label);

const RubricRef = z.string().min(1).describe("A ref.");

const answerFields = {
  answers: z
    .array(Answer)
    .refine(
      (answers) => byteLength(JSON.stringify(answers)) <= LIMITS.reviewBytes,
      `The answers are over the limit of ${LIMITS.reviewBytes} bytes.`,
    ),
  explanation: z.string().max(LIMITS.reviewExplanationLength).optional(),
};

const reviewFields = {
  ...subjectFields,
  contextId: Label.optional().describe("The occasion. It separates consensus cohorts."),
  reviewer: Reviewer.describe("The person. Their newer answers replace their older ones."),
  ...answerFields,
};

export const ReviewRequest = strict({
  rubric: RubricRef,
  ...reviewFields,
  taskId: z.string().optional().describe("The task that this finishes."),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

export const ImportedLabel = strict(reviewFields);
export type ImportedLabel = z.infer<typeof ImportedLabel>;

export const LabelImport = strict({
  rubric: RubricRef,
  labels: z.array(ImportedLabel).min(1).max(LIMITS.labelsPerRequest),
  random: z
    .boolean()
    .optional()
    .describe("These subjects were drawn at random, so they may enter the corrected estimate."),
  dryRun: z.boolean().optional().describe("Check and count, and store nothing."),
});
export type LabelImport = z.infer<typeof LabelImport>;

export const LabelImportResult = z.object({
  imported: z.int(),
  unchanged: z.int().describe("Labels that an earlier import brought already."),
});
export type LabelImportResult = z.infer<typeof LabelImportResult>;

export const ShownAs = z
  .string()
  .describe("Who gave it. People who share a name have their key's name after it.");

export const TaskStatus = z.enum(["Open", "Claimed", "Skipped", "Done"]);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const Lane = z.enum(["random", "uncertain", "requested"]);
export type Lane = z.infer<typeof Lane>;

export const Reason = z.object({
  code: z.enum([
    "random_sample",
    "judges_split",
    "low_confidence",
    "near_threshold",
    "has_warnings",
    "scale_changed",
    "requested",
  ]),
  message: z.string(),
  keys: z.array(z.string()).optional().describe("The criteria whose scale changed."),
});
export type Reason = z.infer<typeof Reason>;

export const Skip = z.object({ reviewer: z.string(), note: z.string().nullable() });
export type Skip = z.infer<typeof Skip>;

export const Task = z
  .object({
    id: z.string(),
    name: z.string(),
    status: TaskStatus,
    lane: Lane,
    reasons: z.array(Reason).describe("Why it is here. None gives away the judge's answers."),
    rubric: RubricPin,
    subjectType: z.string(),
    subjectId: z.string(),
    subjectDigest: z.string(),
    contextId: z.string().nullable(),
    evaluationId: z.string().describe("The Human evaluation: a Draft until the task is Done."),
    assignee: z.string().nullable(),
    reviewer: z.string().nullable().describe("Who holds it, or submitted it."),
    claimedUntil: z.string().nullable(),
    skips: z.array(Skip),
    createdAt: z.string(),
    finishedAt: z.string().nullable(),
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof Task>;

export const TaskVerdict = Evaluation.extend({ shownAs: ShownAs }).meta({ id: "TaskVerdict" });
export type TaskVerdict = z.infer<typeof TaskVerdict>;

export const TaskDetail = Task.extend({
  rubricBody: Rubric.describe("With the subject's own criteria as its last leaves."),
  subject: Content.nullable().describe("Null once erased."),
  saved: z
    .object({ answers: z.array(Answer), explanation: z.string().nullable(), savedAt: z.string() })
    .nullable()
    .describe("Your own half-done answers."),
  review: TaskVerdict.nullable().describe("What was submitted. Null until then."),
  others: z
    .array(TaskVerdict)
    .nullable()
    .describe(
      "The judges' and other people's newest verdicts. Null until submitted. Without the scope read, those of other keys have the answers and who gave them, and no particulars.",
    ),
}).meta({ id: "TaskDetail" });
export type TaskDetail = z.infer<typeof TaskDetail>;

const reviewer = Reviewer.optional().describe("Default: the key's name.");

export const TaskRequest = strict({
  rubric: RubricRef,
  ...subjectFields,
  contextId: Label.optional(),
  assignee: Reviewer.optional(),
});
export type TaskRequest = z.infer<typeof TaskRequest>;

export const TaskQuery = strict({
  rubric: RubricRef.optional(),
  status: TaskStatus.optional(),
  lane: Lane.optional(),
  assignee: Reviewer.optional(),
  ...pageFields,
});
export type TaskQuery = z.infer<typeof TaskQuery>;

export const AsReviewer = strict({ reviewer });
export type AsReviewer = z.infer<typeof AsReviewer>;

export const Assignment = strict({ assignee: Reviewer.nullable() });
export type Assignment = z.infer<typeof Assignment>;

export const NextRequest = strict({
  rubric: RubricRef.optional(),
  lane: Lane.optional(),
  reviewer,
});
export type NextRequest = z.infer<typeof NextRequest>;

export const NextTask = z.object({ task: TaskDetail.nullable() });
export type NextTask = z.infer<typeof NextTask>;

export const TaskAnswers = strict({ reviewer, ...answerFields });
export type TaskAnswers = z.infer<typeof TaskAnswers>;

export const SkipRequest = strict({ reviewer, note: z.string().max(1000).optional() });
export type SkipRequest = z.infer<typeof SkipRequest>;

const laneSize = z.int().min(0).max(LIMITS.subjectsPerLane);

export const QueueRequest = strict({
  random: laneSize.default(20).describe("Subjects to draw at random from the traffic."),
  uncertain: laneSize
    .default(10)
    .describe("The most subjects to add that the judge was unsure of."),
  seed: Label.optional().describe(
    "The same seed draws the same subjects. Default: the rubric's key.",
  ),
  reviewers: z.int().min(1).max(5).default(1).describe("People to ask about each subject."),
});
export type QueueRequest = z.infer<typeof QueueRequest>;

const byLane = z.record(Lane, z.int());

export const Queue = z
  .object({
    waiting: byLane.describe("Tasks that are Open or Claimed."),
    skipped: z.int(),
    done: z.int(),
  })
  .meta({ id: "Queue" });
export type Queue = z.infer<typeof Queue>;

export const FilledQueue = Queue.extend({
  added: byLane.describe("Tasks opened now."),
  drawn: z
    .int()
    .describe("Drawn at random now. One with a label or a task already gets no new task."),
});
export type FilledQueue = z.infer<typeof FilledQueue>;
