import type { Batch } from "../../api/batches.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { batchView } from "../../store/views.ts";

export async function getBatch(ctx: Context, id: string): Promise<Batch> {
  return batchView(await requireBatch(ctx, id));
}
