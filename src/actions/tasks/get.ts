import type { AsReviewer, TaskDetail } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { taskDetail } from "../../engine/review/task-detail.ts";
import { requireTask } from "../../engine/review/tasks.ts";

export async function getTask(
  ctx: Context,
  id: string,
  { reviewer = ctx.caller.name }: AsReviewer = {},
): Promise<TaskDetail> {
  return taskDetail(ctx, await requireTask(ctx, id), reviewer);
}
