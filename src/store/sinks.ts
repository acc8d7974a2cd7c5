import { and, asc, eq, inArray, lt, lte, type SQL, sql } from "drizzle-orm";
import type { Sink, SinkDeliveryStatus } from "../api/sinks.ts";
import { notFound } from "../core/errors.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { type SinkDeliveryRow, type SinkRow, sinkDeliveries, sinks } from "./tables/traffic.ts";

export async function requireSink(store: Store, name: string): Promise<SinkRow> {
  const sink = await db(store).select().from(sinks).where(eq(sinks.name, name)).get();
  if (sink) return sink;
  throw notFound("sink", name.slice(0, 100), "`assay sinks list` shows what there is.");
}

export function deliveriesOf(sinkId: string, ...statuses: SinkDeliveryStatus[]): SQL | undefined {
  return and(
    eq(sinkDeliveries.sinkId, sinkId),
    statuses.length > 0 ? inArray(sinkDeliveries.status, statuses) : undefined,
  );
}

export async function countDeliveries(store: Store, sinkId: string): Promise<Sink["counts"]> {
  const [pending, failed] = await Promise.all([
    db(store).$count(sinkDeliveries, deliveriesOf(sinkId, "Pending")),
    db(store).$count(sinkDeliveries, deliveriesOf(sinkId, "Failed")),
  ]);
  return { pending, failed };
}

/** The sink as it is now, and the deliveries whose turn has come. New ones go before retries. */
export async function dueDeliveries(
  store: Store,
  sinkId: string,
  limit: number,
): Promise<{ sink?: SinkRow; due: SinkDeliveryRow[] }> {
  const [[sink], due] = await db(store).batch([
    db(store).select().from(sinks).where(eq(sinks.id, sinkId)),
    db(store)
      .select()
      .from(sinkDeliveries)
      .where(and(deliveriesOf(sinkId, "Pending"), lte(sinkDeliveries.dueAt, Date.now())))
      .orderBy(asc(sinkDeliveries.dueAt), asc(sinkDeliveries.seq))
      .limit(limit),
  ]);
  return { sink, due: sink && sink.heldUntil > Date.now() ? [] : due };
}

/** Queues a drift for the sinks that want it. Each sink gets one message for each `name`. */
export function driftEvent(name: string, rubricKey: string, data: object): SQL {
  return sql`INSERT INTO sink_events
    VALUES ('drift.found', ${name}, ${rubricKey}, NULL, false, ${JSON.stringify(data)})`;
}

/** Deletes up to `limit` deliveries that were settled so before a time, and says whether more are left. */
export async function pruneDeliveries(
  store: Store,
  statuses: SinkDeliveryStatus[],
  before: string,
  limit: number,
): Promise<boolean> {
  const { seq, sinkId, status, dueAt } = sinkDeliveries;
  // Naming every sink lets the index on (sink, status, time) serve.
  const ofAnySink = inArray(sinkId, db(store).select({ id: sinks.id }).from(sinks));
  const old = db(store)
    .select({ seq })
    .from(sinkDeliveries)
    .where(and(ofAnySink, inArray(status, statuses), lt(dueAt, Date.parse(before))))
    .limit(limit);
  return (await db(store).delete(sinkDeliveries).where(inArray(seq, old))).meta.changes === limit;
}
