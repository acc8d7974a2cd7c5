import { and, eq, sql } from "drizzle-orm";
import type { SkipRequest, Task } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { refuseTask } from "../../engine/review/tasks.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { isFreeFor, taskView } from "../../store/tasks.ts";

/** The task is not offered to this reviewer again, and others get it after the rest. */
export async function skipTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name, note }: SkipRequest = {},
): Promise<Task> {
  const skips = sql`json_insert(
    (SELECT json_group_array(json(value)) FROM json_each(${tasks.skips})
      WHERE value ->> 'reviewer' <> ${reviewer} COLLATE NOCASE),
    '$[#]', json_object('reviewer', ${reviewer}, 'note', ${note ?? null}))`;
  const [task] = await ctx.db
    .update(tasks)
    .set({ status: "Skipped", skips, assignee: null, reviewer: null, claimedUntil: null })
    .where(and(eq(tasks.id, id), isFreeFor(reviewer)))
    .returning();
  return task ? taskView(task) : refuseTask(ctx, id);
}
