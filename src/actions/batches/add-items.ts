import type { Batch, MoreItems } from "../../api/batches.ts";
import { AssayError } from "../../core/errors.ts";
import { feedRest, heardFrom, requireBatch, requireNotCancelled } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { batchView } from "../../store/views.ts";

export async function addItems(
  ctx: Context,
  id: string,
  { offset, items }: MoreItems,
): Promise<Batch> {
  const batch = await requireBatch(ctx, id, "change");
  requireNotCancelled(batch);
  if (offset + items.length > batch.total) {
    throw new AssayError(400, {
      code: "too_many_items",
      message: `These items end at ${offset + items.length}, past the batch's total of ${batch.total}.`,
      hint: "Declare the whole total when the batch is made.",
    });
  }
  const after = await heardFrom(ctx, await feedRest(ctx, batch, offset, items));
  requireNotCancelled(after);
  if (after.received >= offset + items.length) return batchView(after);
  throw new AssayError(409, {
    code: "items_missing",
    message: `The batch holds ${after.received} items, so the next cannot be number ${offset}.`,
    hint: `Send the items from offset ${after.received}.`,
  });
}
