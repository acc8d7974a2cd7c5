import type { Lane, Reason } from "../../api/reviews.ts";
import { AssayError, notFound } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import type { ResolvedSubject } from "../../engine/subjects.ts";
import type { Version } from "../../engine/versions.ts";
import { claim, isUntaken } from "../../store/history/claims.ts";
import { commit } from "../../store/history/commit.ts";
import { type EvaluationRow, findEvaluation } from "../../store/history/evaluations.ts";
import { supersedeOlderReviews } from "../../store/history/labels.ts";
import type { NewTask } from "../../store/history/tasks.ts";
import { versionBody } from "../../store/rubrics.ts";
import {
  findTask,
  type TaskRow,
  taskView,
  writeTaskDone,
  writeTaskReview,
} from "../../store/tasks.ts";
import { draftRow, type Review, reviewedRow } from "../reviews/rows.ts";

export interface TaskPlan {
  subject: ResolvedSubject;
  contextId?: string;
  lane: Lane;
  reasons: Reason[];
  assignee?: string;
  requestedBy?: string;
}

// These never say which criterion the judge doubted or how it leaned, which would bias the
// reviewer.
const MESSAGES: Record<Reason["code"], string> = {
  random_sample: "Drawn at random from the traffic.",
  judges_split: "The judge's samples, or the members of its panel, disagreed.",
  low_confidence: "The judge reported low confidence.",
  near_threshold: "The verdict could have gone either way.",
  has_warnings: "The verdict came with warnings.",
  scale_changed: "A criterion's scale has changed since this was labelled.",
  requested: "Someone asked for a person's verdict.",
};

export function reason(code: Reason["code"]): Reason {
  return { code, message: MESSAGES[code] };
}

export function newTask(ctx: Context, version: Version, plan: TaskPlan): NewTask {
  const { subject, contextId, lane, reasons, assignee = null, requestedBy = null } = plan;
  const draft = draftRow(ctx, version, subject, contextId);
  const task: TaskRow = {
    id: newId(),
    evaluationId: draft.id,
    name: `Score ${version.body.name}`,
    status: "Open",
    rubricId: version.pin.id,
    rubric: version.pin,
    subjectType: subject.type,
    subjectId: subject.id,
    subjectDigest: subject.digest,
    contextId: draft.contextId,
    lane,
    reasons,
    assignee,
    requestedBy,
    assignedBy: null,
    skips: [],
    createdAt: now(),
    reviewer: null,
    claimedUntil: null,
    claimedBy: null,
    submittedBy: null,
    finishedAt: null,
  };
  return { task, draft };
}

export async function requireTask(ctx: Context, id: string): Promise<TaskRow> {
  const task = await findTask(ctx, id);
  if (!task) throw notFound("task", id, "`assay review list` shows what there is.");
  return task;
}

/** Says why a task could not be changed. */
export async function refuseTask(ctx: Context, id: string): Promise<never> {
  const { status, reviewer, assignee, claimedUntil } = taskView(await requireTask(ctx, id));
  if (status === "Done") {
    throw new AssayError(409, {
      code: "task_done",
      message: `${reviewer} has submitted this task already.`,
      hint: "To change an answer, send a new review of the subject, with no taskId.",
    });
  }
  throw new AssayError(409, {
    code: "task_taken",
    message: reviewer
      ? `${reviewer} holds this task until ${claimedUntil}, and only their key can work on it.`
      : `This task is assigned to ${assignee}.`,
    hint: `Take the next task, or have ${reviewer ? "an admin" : "whoever assigned this one, or an admin,"} assign it anew.`,
  });
}

export async function claimOrRefuse(ctx: Context, id: string, reviewer: string): Promise<TaskRow> {
  const task = await claim(ctx, id, reviewer);
  if (task) return task;
  if (!(await isUntaken(ctx, id, reviewer))) return refuseTask(ctx, id);
  throw new AssayError(409, {
    code: "second_opinion",
    message: "This key has reviewed this subject, or holds another task on it.",
    hint: "Leave this task to a person with another key. To change an answer, send a new review, with no taskId.",
  });
}

/** Submits the task's evaluation and ends the task, in one transaction. */
export async function finishTask(
  ctx: Context,
  task: TaskRow,
  review: Review,
): Promise<EvaluationRow> {
  const draft = await findEvaluation(ctx, task.evaluationId);
  if (task.status === "Done" || !draft) return refuseTask(ctx, task.id);

  const subject = { type: task.subjectType, id: task.subjectId, digest: task.subjectDigest };
  const rubric = await versionBody(ctx, draft.versionId);
  const row = await reviewedRow(ctx, { draft, rubric, subject }, review);
  // The claim decides who may submit, so that one person cannot submit two tasks on a subject at
  // once.
  await claimOrRefuse(ctx, task.id, review.reviewer);
  const { rater: reviewer, createdBy: submittedBy, finishedAt } = row;
  const alongside = [
    supersedeOlderReviews([row]),
    ...writeTaskDone(ctx, task.id, { reviewer, submittedBy, finishedAt }),
  ];
  await commit(ctx, [{ row, exchanges: [] }], { alongside });
  // Of two who submit at once, the first is stored and the second must not be told that it was.
  const stored = await findEvaluation(ctx, row.id);
  const words = ({ createdBy, rater, results, notes }: EvaluationRow): string =>
    JSON.stringify([createdBy, rater, results, notes]);
  return stored && words(stored) === words(row) ? stored : refuseTask(ctx, task.id);
}

/** Stores its submitter's new answers as a finished task's review. The earlier review is kept. */
export async function correctTask(
  ctx: Context,
  id: string,
  answers: Omit<Review, "reviewer">,
): Promise<void> {
  const task = await requireTask(ctx, id);
  const { rubric: pin, reviewer, submittedBy, contextId } = task;
  if (task.status !== "Done" || reviewer === null || submittedBy !== ctx.caller.id) {
    throw new AssayError(409, {
      code: "task_not_yours",
      message: "Only the key that submitted a task can correct it.",
      hint: "Open a new task on the subject to give another opinion.",
    });
  }
  const version = { pin, body: await versionBody(ctx, pin.versionId) };
  const subject = { type: task.subjectType, id: task.subjectId, digest: task.subjectDigest };
  const draft = draftRow(ctx, version, subject, contextId ?? undefined);
  const on = { draft, rubric: version.body, subject };
  const row = await reviewedRow(ctx, on, { ...answers, reviewer });
  const alongside = [supersedeOlderReviews([row]), writeTaskReview(ctx, id, row.id)];
  await commit(ctx, [{ row, exchanges: [] }], { alongside });
}

export async function submittedByCaller(ctx: Context, id: string): Promise<boolean> {
  return (await requireTask(ctx, id)).submittedBy === ctx.caller.id;
}
