import type { Batch, BatchQuery } from "../../api/batches.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { batchView } from "../../store/views.ts";

export async function getBatch(
  ctx: Context,
  id: string,
  { waitMs }: BatchQuery = {},
): Promise<Batch> {
  const batch = await requireBatch(ctx, id);
  if (!waitMs || batch.status !== "Running") return batchView(batch);
  // A coordinator that restarts only ends the wait early.
  await ctx.jobs.watch(batch, waitMs).catch(() => undefined);
  return batchView(await requireBatch(ctx, id));
}
