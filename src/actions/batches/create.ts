import type { Batch, BatchRequest } from "../../api/batches.ts";
import { startBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import type { Idempotency } from "../../engine/idempotency.ts";
import { batchView } from "../../store/views.ts";

export async function createBatch(
  ctx: Context,
  request: BatchRequest,
  idempotency?: Idempotency,
): Promise<Batch> {
  return batchView(await startBatch(ctx, request, { idempotency }));
}
