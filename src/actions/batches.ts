import type { Batch, BatchQuery, BatchRequest, MoreItems } from "../api/batches.ts";
import type { Page, PageQuery } from "../api/common.ts";
import { onlyMadeBy } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import {
  feedRest,
  heardFrom,
  requireBatch,
  requireNotCancelled,
  startBatch,
} from "../engine/batches.ts";
import type { Context } from "../engine/context.ts";
import type { Idempotency } from "../engine/idempotency.ts";
import { replan } from "../engine/plan.ts";
import { batchPage } from "../store/batches.ts";
import { batchView } from "../store/history/views.ts";
import { mapPage } from "../store/paging.ts";
import { dropResultsOn } from "../store/runs.ts";
import { pausedAmong, pausedField } from "./models/pauses.ts";

export async function createBatch(
  ctx: Context,
  request: BatchRequest,
  idempotency?: Idempotency,
): Promise<Batch> {
  return batchView(await startBatch(ctx, request, { idempotency }));
}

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

export async function getBatch(
  ctx: Context,
  id: string,
  { waitMs = 0 }: BatchQuery = {},
): Promise<Batch> {
  const batch = await requireBatch(ctx, id);
  if (batch.status !== "Running") return batchView(batch);
  const paused = await pausedField(ctx, ctx.jobs.watch(batch, waitMs));
  return { ...batchView(waitMs ? await requireBatch(ctx, id) : batch), ...paused };
}

export async function listBatches(ctx: Context, query: PageQuery): Promise<Page<Batch>> {
  const page = await batchPage(ctx, query, onlyMadeBy(ctx.caller));
  return mapPage(page, async (row) => ({ ...batchView(row), ...(await pausedAmong(ctx, [row])) }));
}

/** Items that have begun are finished and kept. A batch that is Done stays Done. */
export async function cancelBatch(ctx: Context, id: string): Promise<Batch> {
  const batch = await requireBatch(ctx, id, "change");
  return batchView(batch.status === "Running" ? await ctx.jobs.cancel(batch) : batch);
}

/** Models are routed afresh, as a mended profile is the usual reason to retry. */
export async function retryBatch(ctx: Context, id: string): Promise<Batch> {
  const batch = await requireBatch(ctx, id, "change");
  requireNotCancelled(batch);
  const retried = await ctx.jobs.retry({ ...batch, plan: await replan(ctx, batch.plan) });
  await dropResultsOn(ctx, id);
  return batchView(retried);
}
