import { and, eq, exists } from "drizzle-orm";
import type { Task } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { refuseTask, requireTask } from "../../engine/review/tasks.ts";
import { audited } from "../../store/audit.ts";
import { unindexed } from "../../store/evaluations.ts";
import { mayBeTakenBy } from "../../store/reviewers.ts";
import { evaluations } from "../../store/tables/evaluations.ts";
import { tasks } from "../../store/tables/tasks.ts";
import { taskView } from "../../store/tasks.ts";

/** Removes a task that is not done, with its Draft and any half-done answers. */
export async function cancelTask(ctx: Context, id: string): Promise<Task> {
  const task = await requireTask(ctx, id);
  const isDraft = eq(unindexed(evaluations.status), "Draft");
  const isFree = exists(
    ctx.db
      .select({ id: tasks.id })
      .from(tasks)
      .where(and(eq(tasks.id, id), mayBeTakenBy(ctx.caller))),
  );
  const [removed] = await ctx.transact([
    ctx.db.delete(evaluations).where(and(eq(evaluations.id, task.evaluationId), isDraft, isFree)),
    audited(ctx, "task.cancel", id, {}, { onlyIfChanged: true }),
  ]);
  return removed?.meta.changes ? taskView(task) : refuseTask(ctx, id);
}
