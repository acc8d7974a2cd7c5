import type { Page } from "../../api/common.ts";
import type { Requeue, Requeued } from "../../api/integrations.ts";
import type { SinkDelivery, SinkDeliveryQuery } from "../../api/sinks.ts";
import type { Context } from "../../engine/context.ts";
import { mapPage } from "../../store/paging.ts";
import {
  deliveryPage,
  requeueDeliveries,
  requireSink,
  type SinkDeliveryRow,
} from "../../store/sinks.ts";

/** Newest first. */
export async function listSinkDeliveries(
  ctx: Context,
  name: string,
  query: SinkDeliveryQuery,
): Promise<Page<SinkDelivery>> {
  const { id, heldUntil } = await requireSink(ctx, name);
  return mapPage(await deliveryPage(ctx, id, query), (row) => deliveryView(row, heldUntil));
}

/** Sends Failed deliveries again, and Pending ones without waiting for their next attempt. */
export async function retryDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const { id } = await requireSink(ctx, name);
  const queued = await requeueDeliveries(ctx, id, ids);
  await ctx.traffic.wakeCourier(id);
  return { queued };
}

function deliveryView(row: SinkDeliveryRow, heldUntil: number): SinkDelivery {
  const { id, type, about, status, attempts, error, createdAt, attemptedAt, dueAt } = row;
  const due = new Date(Math.max(dueAt || Date.parse(createdAt), heldUntil)).toISOString();
  const nextAttemptAt = status === "Pending" ? due : null;
  return { id, type, about, status, attempts, error, createdAt, attemptedAt, nextAttemptAt };
}
