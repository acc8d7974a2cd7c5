import { and, eq, type SQL, type SQLWrapper } from "drizzle-orm";
import type { Lane, Reason } from "../../api/tasks.ts";
import { AssayError, notFound } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { findEvaluation, writeEvaluations } from "../../store/evaluations.ts";
import { supersedeOlderReviews } from "../../store/labels.ts";
import { versionBody } from "../../store/rubrics.ts";
import type { EvaluationRow } from "../../store/tables/evaluations.ts";
import { type TaskRow, taskAnswers, tasks } from "../../store/tables/tasks.ts";
import { findTask, insertRows, isFreeFor, isWaiting, taskView } from "../../store/tasks.ts";
import { commit } from "../commit.ts";
import type { Context } from "../context.ts";
import type { ResolvedSubject } from "../subjects.ts";
import type { Version } from "../versions.ts";
import { draftRow, type Review, reviewedRow } from "./reviews.ts";

const CLAIM_MS = 30 * 60_000;

export interface Opening {
  subject: ResolvedSubject;
  contextId?: string;
  lane: Lane;
  reasons: Reason[];
  assignee?: string;
}

export interface NewTask {
  task: TaskRow;
  draft: EvaluationRow;
}

export function newTask(ctx: Context, version: Version, opening: Opening): NewTask {
  const { subject, contextId, lane, reasons, assignee = null } = opening;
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
    ...{ lane, reasons, assignee, skips: [], createdAt: now() },
    ...{ reviewer: null, claimedUntil: null, submittedBy: null, finishedAt: null },
  };
  return { task, draft };
}

export function writeTasks(opened: NewTask[]): SQLWrapper[] {
  const rows = opened.map(({ task }) => task);
  return [...writeEvaluations(opened.map(({ draft }) => draft)), ...insertRows(tasks, rows)];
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
      ? `${reviewer} holds this task until ${claimedUntil}.`
      : `This task is assigned to ${assignee}.`,
    hint: "Take the next task, or assign this one anew.",
  });
}

/** Holds the task that `which` finds, if it is free for the reviewer. A hold lapses by itself. */
export async function hold(
  { db }: Context,
  which: SQL,
  reviewer: string,
): Promise<TaskRow | undefined> {
  const claimedUntil = new Date(Date.now() + CLAIM_MS).toISOString();
  const [task] = await db
    .update(tasks)
    .set({ status: "Open", reviewer, claimedUntil })
    .where(and(which, isFreeFor(reviewer)))
    .returning();
  return task;
}

export async function holdTask(ctx: Context, id: string, reviewer: string): Promise<TaskRow> {
  return (await hold(ctx, eq(tasks.id, id), reviewer)) ?? refuseTask(ctx, id);
}

/** Submits the task's evaluation and ends the task, in one transaction. */
export async function finishTask(
  ctx: Context,
  task: TaskRow,
  review: Review,
): Promise<EvaluationRow> {
  const { db } = ctx;
  const isThis = eq(tasks.id, task.id);
  const free = await db.$count(tasks, and(isThis, isFreeFor(review.reviewer)));
  const draft = await findEvaluation(ctx, task.evaluationId);
  if (!free || !draft) return refuseTask(ctx, task.id);

  const subject = { type: task.subjectType, id: task.subjectId, digest: task.subjectDigest };
  const rubric = await versionBody(ctx, draft.versionId);
  const row = await reviewedRow(ctx, { draft, rubric, subject }, review);
  const { rater: reviewer, createdBy: submittedBy, finishedAt } = row;
  const alongside = [
    supersedeOlderReviews([row]),
    db.delete(taskAnswers).where(eq(taskAnswers.taskId, task.id)),
    db
      .update(tasks)
      .set({ status: "Done", claimedUntil: null, reviewer, submittedBy, finishedAt })
      .where(and(isThis, isWaiting)),
  ];
  await commit(ctx, [{ row, exchanges: [] }], { alongside });
  // Of two who submit at once, the first is stored and the second must not be told that it was.
  const stored = await findEvaluation(ctx, row.id);
  const words = ({ rater, results, notes }: EvaluationRow): string =>
    JSON.stringify([rater, results, notes]);
  return stored && words(stored) === words(row) ? stored : refuseTask(ctx, task.id);
}
