import { and, eq, not, type SQL } from "drizzle-orm";
import type { Lane, Reason } from "../../api/tasks.ts";
import { AssayError, notFound } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import type { ResolvedSubject } from "../../engine/subjects.ts";
import type { Version } from "../../engine/versions.ts";
import { db } from "../../store/connection.ts";
import { commit } from "../../store/history/commit.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { supersedeOlderReviews } from "../../store/history/labels.ts";
import { isFreeFor, wouldBeSecondOpinion } from "../../store/history/reviewers.ts";
import type { NewTask } from "../../store/history/tasks.ts";
import { versionBody } from "../../store/rubrics.ts";
import type { EvaluationRow } from "../../store/tables/evaluations.ts";
import { type TaskRow, taskAnswers, tasks } from "../../store/tables/tasks.ts";
import { findTask, isWaiting, taskView } from "../../store/tasks.ts";
import { draftRow, type Review, reviewedRow } from "../reviews/reviews.ts";

const CLAIM_MS = 30 * 60_000;

export interface Opening {
  subject: ResolvedSubject;
  contextId?: string;
  lane: Lane;
  reasons: Reason[];
  assignee?: string;
  requestedBy?: string;
}

export function newTask(ctx: Context, version: Version, opening: Opening): NewTask {
  const { subject, contextId, lane, reasons, assignee = null, requestedBy = null } = opening;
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

/** Holds the task that `which` finds, if it is free for the reviewer. A hold lapses by itself. */
export async function hold(
  ctx: Context,
  which: SQL,
  reviewer: string,
): Promise<TaskRow | undefined> {
  const claimedUntil = new Date(Date.now() + CLAIM_MS).toISOString();
  const [task] = await db(ctx)
    .update(tasks)
    .set({ status: "Open", reviewer, claimedUntil, claimedBy: ctx.caller.id })
    .where(
      and(which, isFreeFor(ctx.caller, reviewer), not(wouldBeSecondOpinion(ctx.caller, reviewer))),
    )
    .returning();
  return task;
}

export async function holdTask(ctx: Context, id: string, reviewer: string): Promise<TaskRow> {
  const isThis = eq(tasks.id, id);
  const held = await hold(ctx, isThis, reviewer);
  if (held) return held;
  const isFree = await db(ctx).$count(tasks, and(isThis, isFreeFor(ctx.caller, reviewer)));
  if (!isFree) return refuseTask(ctx, id);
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
  const isThis = eq(tasks.id, task.id);
  const draft = await findEvaluation(ctx, task.evaluationId);
  if (task.status === "Done" || !draft) return refuseTask(ctx, task.id);

  const subject = { type: task.subjectType, id: task.subjectId, digest: task.subjectDigest };
  const rubric = await versionBody(ctx, draft.versionId);
  const row = await reviewedRow(ctx, { draft, rubric, subject }, review);
  // The hold decides who may submit, so that one person cannot send two opinions at once.
  await holdTask(ctx, task.id, review.reviewer);
  const { rater: reviewer, createdBy: submittedBy, finishedAt } = row;
  const alongside = [
    supersedeOlderReviews([row]),
    db(ctx).delete(taskAnswers).where(eq(taskAnswers.taskId, task.id)),
    db(ctx)
      .update(tasks)
      .set({
        status: "Done",
        claimedUntil: null,
        claimedBy: null,
        reviewer,
        submittedBy,
        finishedAt,
      })
      .where(and(isThis, isWaiting)),
  ];
  await commit(ctx, [{ row, exchanges: [] }], { alongside });
  // Of two who submit at once, the first is stored and the second must not be told that it was.
  const stored = await findEvaluation(ctx, row.id);
  const words = ({ createdBy, rater, results, notes }: EvaluationRow): string =>
    JSON.stringify([createdBy, rater, results, notes]);
  return stored && words(stored) === words(row) ? stored : refuseTask(ctx, task.id);
}
