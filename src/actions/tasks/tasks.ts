import { and, eq, gt, inArray, not, sql } from "drizzle-orm";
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
} from "../../api/tasks.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { acceptAnswers } from "../../rubric/answers.ts";
import { db } from "../../store/connection.ts";
import {
  isFreeFor,
  isSkipOf,
  mayBeTakenBy,
  wasBegunBy,
  wouldBeSecondOpinion,
} from "../../store/history/reviewers.ts";
import { deleteTask, insertTask } from "../../store/history/tasks.ts";
import { namesLike } from "../../store/keys.ts";
import { idIn, toPage } from "../../store/paging.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import { versionBody } from "../../store/rubrics.ts";
import { taskAnswers, tasks } from "../../store/tables/tasks.ts";
import { hasStatus, taskView } from "../../store/tasks.ts";
import { taskDetail } from "./detail.ts";
import { finishTask, hold, holdTask, newTask, refuseTask, requireTask } from "./lifecycle.ts";
import { reason } from "./queue.ts";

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
  const { rubric, status, lane, assignee, limit, cursor } = query;
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  const rows = await db(ctx)
    .select()
    .from(tasks)
    .where(
      and(
        gt(tasks.id, idIn(cursor) ?? ""),
        named && eq(tasks.rubricId, named.rubric.id),
        status && hasStatus(status),
        lane && eq(tasks.lane, lane),
        assignee === undefined ? undefined : inArray(tasks.assignee, namesLike(assignee)),
      ),
    )
    .orderBy(tasks.id)
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, taskView);
}

/** Claims a task: one that the reviewer had begun, then one assigned to them, then the oldest. */
export async function nextTask(
  ctx: Context,
  { rubric, lane, reviewer = ctx.caller.name }: NextRequest = {},
): Promise<NextTask> {
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  const { caller } = ctx;
  const skippedItsSubject = sql`EXISTS (
    SELECT 1 FROM tasks AS twin, json_each(twin.skips)
    WHERE twin.rubric_id = tasks.rubric_id AND twin.subject_digest = tasks.subject_digest
      AND twin.status <> 'Done' AND ${isSkipOf(caller, reviewer)})`;
  const first = db(ctx)
    .select({ id: tasks.id })
    .from(tasks)
    .where(
      and(
        isFreeFor(caller, reviewer),
        not(wouldBeSecondOpinion(caller, reviewer)),
        named && eq(tasks.rubricId, named.rubric.id),
        lane && eq(tasks.lane, lane),
        sql`(${tasks.assignee} IS NOT NULL OR NOT ${skippedItsSubject})`,
      ),
    )
    .orderBy(
      not(wasBegunBy(caller, reviewer)),
      sql`${tasks.assignee} IS NULL`,
      sql`${tasks.status} = 'Skipped'`,
      tasks.id,
    )
    .limit(1);
  const task = await hold(ctx, inArray(tasks.id, first), reviewer);
  return { task: task ? await taskDetail(ctx, task, reviewer) : null };
}

export async function claimTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name }: AsReviewer = {},
): Promise<TaskDetail> {
  return taskDetail(ctx, await holdTask(ctx, id, reviewer), reviewer);
}

/** Gives the task to one person, or with null to anyone. Its skips and its claim end. */
export async function assignTask(
  ctx: Context,
  id: string,
  { assignee }: Assignment,
): Promise<Task> {
  const [task] = await db(ctx)
    .update(tasks)
    .set({
      assignee,
      assignedBy: ctx.caller.id,
      status: "Open",
      reviewer: null,
      claimedUntil: null,
      claimedBy: null,
      skips: [],
    })
    .where(and(eq(tasks.id, id), mayBeTakenBy(ctx.caller)))
    .returning();
  return task ? taskView(task) : refuseTask(ctx, id);
}

/** The task is not offered to this reviewer again, and others get it after the rest. */
export async function skipTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name, note }: SkipRequest = {},
): Promise<Task> {
  const skips = sql`json_insert(
    (SELECT json_group_array(json(value)) FROM json_each(${tasks.skips})
      WHERE NOT ${isSkipOf(ctx.caller, reviewer)}),
    '$[#]', json_object('reviewer', ${reviewer}, 'note', ${note ?? null}, 'by', ${ctx.caller.id}))`;
  const [task] = await db(ctx)
    .update(tasks)
    .set({
      status: "Skipped",
      skips,
      assignee: null,
      reviewer: null,
      claimedUntil: null,
      claimedBy: null,
    })
    .where(and(eq(tasks.id, id), isFreeFor(ctx.caller, reviewer)))
    .returning();
  return task ? taskView(task) : refuseTask(ctx, id);
}

/** Keeps half-done answers, for their author alone, and renews the claim. Nothing is scored. */
export async function saveTask(ctx: Context, id: string, request: TaskAnswers): Promise<Task> {
  const { reviewer = ctx.caller.name, answers, explanation = null } = request;
  const { rubric, subjectDigest } = await requireTask(ctx, id);
  acceptAnswers(await versionBody(ctx, rubric.versionId), answers);
  const task = await holdTask(ctx, id, reviewer);
  const saved = { answers, explanation, savedAt: now() };
  await db(ctx)
    .insert(taskAnswers)
    .values({ taskId: id, savedBy: ctx.caller.id, reviewer, subjectDigest, ...saved })
    .onConflictDoUpdate({
      target: [taskAnswers.taskId, taskAnswers.savedBy, taskAnswers.reviewer],
      set: saved,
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
  return (await deleteTask(ctx, task)) ? taskView(task) : refuseTask(ctx, id);
}
