import type { Batch } from "../../api/batches.ts";
import { requireBatch, requireNotCancelled } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { replan } from "../../engine/plan.ts";
import { batchView } from "../../store/views.ts";

/** Models are routed afresh, as a mended profile is the usual reason to retry. */
export async function retryBatch(ctx: Context, id: string): Promise<Batch> {
  const batch = await requireBatch(ctx, id, "change");
  requireNotCancelled(batch);
  return batchView(await ctx.jobs.retry({ ...batch, plan: await replan(ctx, batch.plan) }));
}
