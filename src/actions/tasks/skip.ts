import { and, eq, sql } from "drizzle-orm";
import type { SkipRequest, Task } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { refuseTask } from "../../engine/review/tasks.ts";
import { isFreeFor, isSkipOf } from "../../store/reviewers.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { taskView } from "../../store/tasks.ts";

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
  const [task] = await ctx.db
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
