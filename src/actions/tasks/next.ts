import { and, eq, inArray, not, sql } from "drizzle-orm";
import type { NextRequest, NextTask } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { taskDetail } from "../../engine/review/task-detail.ts";
import { hold } from "../../engine/review/tasks.ts";
import { isFreeFor, isSkipOf, wasBegunBy, wouldBeSecondOpinion } from "../../store/reviewers.ts";
import { tasks } from "../../store/tables/tasks.ts";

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
  const first = ctx.db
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
