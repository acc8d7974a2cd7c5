import type { Page } from "../../api/common.ts";
import type {
  AsReviewer,
  Assignment,
  NextRequest,
  NextTask,
  SkipRequest,
  Task,
  TaskAnswers,
  TaskDetail,
  TaskQuery,
  TaskRequest,
} from "../../api/reviews.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { acceptAnswers } from "../../rubric/answers.ts";
import { addSkip, claimNext, reassign } from "../../store/history/claims.ts";
import { dropTask, insertTask } from "../../store/history/tasks.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import { versionBody } from "../../store/rubrics.ts";
import { putSavedAnswers, taskPage, taskView } from "../../store/tasks.ts";
import { taskDetail } from "./detail.ts";
import {
  claimOrRefuse,
  finishTask,
  newTask,
  reason,
  refuseTask,
  requireTask,
} from "./lifecycle.ts";

/** Starts a Human evaluation: a Draft and a task. Nothing is scored. */
export async function openTask(ctx: Context, request: TaskRequest): Promise<Task> {
  const version = await resolveVersion(ctx, request.rubric);
  const subject = await resolveSubject(ctx, request);
  await putNamedPayloads(ctx, [subject]);
  const reasons = [reason("requested")];
  const opened = newTask(ctx, version, {
    ...request,
    subject,
    lane: "requested",
    reasons,
    requestedBy: ctx.caller.id,
  });
  await insertTask(ctx, opened, subject);
  return taskView(opened.task);
}

export async function getTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name }: AsReviewer = {},
): Promise<TaskDetail> {
  return taskDetail(ctx, await requireTask(ctx, id), reviewer);
}

/** Oldest first, which is the order of the queue. */
export async function listTasks(ctx: Context, query: TaskQuery): Promise<Page<Task>> {
  return taskPage(ctx, query, await rubricIdOf(ctx, query.rubric));
}

/** Claims a task: one that the reviewer had begun, then one assigned to them, then the oldest. */
export async function nextTask(
  ctx: Context,
  { rubric, lane, reviewer = ctx.caller.name }: NextRequest = {},
): Promise<NextTask> {
  const task = await claimNext(ctx, reviewer, { rubricId: await rubricIdOf(ctx, rubric), lane });
  return { task: task ? await taskDetail(ctx, task, reviewer) : null };
}

export async function claimTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name }: AsReviewer = {},
): Promise<TaskDetail> {
  return taskDetail(ctx, await claimOrRefuse(ctx, id, reviewer), reviewer);
}

/** Assigns the task to one person, or with null to nobody, and clears its skips and its claim. */
export async function assignTask(
  ctx: Context,
  id: string,
  { assignee }: Assignment,
): Promise<Task> {
  const task = await reassign(ctx, id, assignee);
  return task ? taskView(task) : refuseTask(ctx, id);
}

/** The task is not offered to this reviewer again, and others get it after the rest. */
export async function skipTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name, note }: SkipRequest = {},
): Promise<Task> {
  const task = await addSkip(ctx, id, reviewer, note);
  return task ? taskView(task) : refuseTask(ctx, id);
}

/** Keeps half-done answers, for their author alone, and renews the claim. Nothing is scored. */
export async function saveTask(ctx: Context, id: string, request: TaskAnswers): Promise<Task> {
  const { reviewer = ctx.caller.name, answers, explanation = null } = request;
  const { rubric, subjectDigest } = await requireTask(ctx, id);
  acceptAnswers(await versionBody(ctx, rubric.versionId), answers);
  const task = await claimOrRefuse(ctx, id, reviewer);
  await putSavedAnswers(ctx, {
    taskId: id,
    savedBy: ctx.caller.id,
    reviewer,
    subjectDigest,
    answers,
    explanation,
    savedAt: now(),
  });
  return taskView(task);
}

/** Gives the finished task, which now shows what the judges and other people answered. */
export async function submitTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name, ...review }: TaskAnswers,
): Promise<TaskDetail> {
  await finishTask(ctx, await requireTask(ctx, id), { reviewer, ...review });
  return taskDetail(ctx, await requireTask(ctx, id), reviewer);
}

/** Removes a task that is not done, with its Draft and any half-done answers. */
export async function cancelTask(ctx: Context, id: string): Promise<Task> {
  const task = await requireTask(ctx, id);
  return (await dropTask(ctx, task)) ? taskView(task) : refuseTask(ctx, id);
}

async function rubricIdOf(ctx: Context, ref?: string): Promise<string | undefined> {
  return ref === undefined ? undefined : (await findRubric(ctx, ref)).rubric.id;
}
