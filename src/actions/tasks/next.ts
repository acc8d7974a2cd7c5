import { and, eq, inArray, sql } from "drizzle-orm";
import type { NextRequest, NextTask } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { taskDetail } from "../../engine/review/task-detail.ts";
import { hold } from "../../engine/review/tasks.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { isFreeFor } from "../../store/tasks.ts";

/** Claims a task: one that the reviewer had begun, then one assigned to them, then the oldest. */
export async function nextTask(
  ctx: Context,
  { rubric, lane, reviewer = ctx.caller.name }: NextRequest = {},
): Promise<NextTask> {
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  // Otherwise one person would take the task that was meant for a second opinion.
  const hadItsSubject = sql`tasks.lane <> 'requested' AND EXISTS (
    SELECT 1 FROM evaluations AS seen INDEXED BY evaluations_shuffled
    WHERE seen.rubric_id = tasks.rubric_id AND seen.subject_digest = tasks.subject_digest
      AND seen.subject_digest > '' AND seen.evaluator_type = 'Human'
      AND seen.status = 'Submitted' AND seen.rater = ${reviewer} COLLATE NOCASE)
    OR EXISTS (
      SELECT 1 FROM tasks AS twin, json_each(twin.skips)
      WHERE twin.rubric_id = tasks.rubric_id AND twin.subject_digest = tasks.subject_digest
        AND twin.status <> 'Done' AND value ->> 'reviewer' = ${reviewer} COLLATE NOCASE)`;
  const first = ctx.db
    .select({ id: tasks.id })
    .from(tasks)
    .where(
      and(
        isFreeFor(reviewer),
        named && eq(tasks.rubricId, named.rubric.id),
        lane && eq(tasks.lane, lane),
        sql`(${tasks.assignee} IS NOT NULL OR NOT (${hadItsSubject}))`,
      ),
    )
    .orderBy(
      sql`${tasks.reviewer} IS NOT ${reviewer}`,
      sql`${tasks.assignee} IS NULL`,
      sql`${tasks.status} = 'Skipped'`,
      tasks.id,
    )
    .limit(1);
  const task = await hold(ctx, inArray(tasks.id, first), reviewer);
  return { task: task ? await taskDetail(ctx, task, reviewer) : null };
}
