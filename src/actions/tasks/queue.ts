import type { Queue } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { countTasks } from "../../store/tasks.ts";

export async function getQueue(ctx: Context, ref: string): Promise<Queue> {
  return countTasks(ctx, (await findRubric(ctx, ref)).rubric.id);
}
