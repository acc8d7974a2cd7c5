import { and, eq } from "drizzle-orm";
import type { Assignment, Task } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { refuseTask } from "../../engine/review/tasks.ts";
import { mayBeTakenBy } from "../../store/reviewers.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { taskView } from "../../store/tasks.ts";

/** Gives the task to one person, or with null to anyone. Its skips and its claim end. */
export async function assignTask(
  ctx: Context,
  id: string,
  { assignee }: Assignment,
): Promise<Task> {
  const [task] = await ctx.db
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
