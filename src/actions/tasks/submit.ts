import type { TaskAnswers, TaskDetail } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { taskDetail } from "../../engine/review/task-detail.ts";
import { finishTask, requireTask } from "../../engine/review/tasks.ts";

/** Gives the finished task, which now shows what the judges and other people answered. */
export async function submitTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name, ...review }: TaskAnswers,
): Promise<TaskDetail> {
  await finishTask(ctx, await requireTask(ctx, id), { reviewer, ...review });
  return taskDetail(ctx, await requireTask(ctx, id), reviewer);
}
