import { and, desc, eq, lt } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { SinkDelivery, SinkDeliveryQuery } from "../../api/sinks.ts";
import type { Context } from "../../engine/context.ts";
import { numberIn, toPage } from "../../store/paging.ts";
import { deliveriesOf, requireSink } from "../../store/sinks.ts";
import { type SinkDeliveryRow, sinkDeliveries } from "../../store/tables/traffic.ts";

function deliveryView(row: SinkDeliveryRow, heldUntil: number): SinkDelivery {
  const { id, type, about, status, attempts, error, createdAt, attemptedAt, dueAt } = row;
  const due = new Date(Math.max(dueAt || Date.parse(createdAt), heldUntil)).toISOString();
  const nextAttemptAt = status === "Pending" ? due : null;
  return { id, type, about, status, attempts, error, createdAt, attemptedAt, nextAttemptAt };
}

/** Newest first. */
export async function listSinkDeliveries(
  ctx: Context,
  name: string,
  { status, limit, cursor }: SinkDeliveryQuery,
): Promise<Page<SinkDelivery>> {
  const { id, heldUntil } = await requireSink(ctx, name);
  const before = lt(sinkDeliveries.seq, numberIn(cursor) ?? Number.MAX_SAFE_INTEGER);
  const rows = await ctx.db
    .select()
    .from(sinkDeliveries)
    .where(and(deliveriesOf(id), status && eq(sinkDeliveries.status, status), before))
    .orderBy(desc(sinkDeliveries.seq))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ seq }) => seq,
    (row) => deliveryView(row, heldUntil),
  );
}
