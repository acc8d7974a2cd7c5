import type { Batch } from "../../api/batches.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { batchView } from "../../store/views.ts";

/** Items that have begun are finished and kept. A batch that is Done stays Done. */
export async function cancelBatch(ctx: Context, id: string): Promise<Batch> {
  const batch = await requireBatch(ctx, id, "change");
  return batchView(batch.status === "Running" ? await ctx.jobs.cancel(batch) : batch);
}
