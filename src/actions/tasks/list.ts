import { and, eq, gt, inArray } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { Task, TaskQuery } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { namesLike } from "../../store/keys.ts";
import { idIn, toPage } from "../../store/paging.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { hasStatus, taskView } from "../../store/tasks.ts";

/** Oldest first, which is the order of the queue. */
export async function listTasks(ctx: Context, query: TaskQuery): Promise<Page<Task>> {
  const { rubric, status, lane, assignee, limit, cursor } = query;
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  const rows = await ctx.db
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
