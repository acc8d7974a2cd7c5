import type { FilledQueue, QueueRequest } from "../../api/tasks.ts";
import type { Context } from "../../engine/context.ts";
import { addToQueue } from "../../engine/review/queue.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { countTasks } from "../../store/tasks.ts";

export async function fillQueue(
  ctx: Context,
  ref: string,
  request: QueueRequest,
): Promise<FilledQueue> {
  const version = await resolveVersion(ctx, ref);
  const added = { random: 0, uncertain: 0, requested: 0 };
  for (const { task } of await addToQueue(ctx, version, request)) added[task.lane] += 1;
  return { added, ...(await countTasks(ctx, version.pin.id)) };
}
