import { and, asc, desc, eq, gt, inArray, isNull, lt, lte, type SQL, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { Sink, SinkDeliveryQuery, SinkDeliveryStatus } from "../api/sinks.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { writeAudited } from "./audit.ts";
import { db, listed, transact } from "./connection.ts";
import { matching, numberIn, pageByName, toPage } from "./paging.ts";
import { withRetries } from "./retry.ts";
import type { Store, StoreWithCaller, Write } from "./store.ts";
import { sinkDeliveries, sinks } from "./tables/traffic.ts";

export type SinkRow = typeof sinks.$inferSelect;
export type SinkDeliveryRow = typeof sinkDeliveries.$inferSelect;

export async function requireSink(store: Store, name: string): Promise<SinkRow> {
  const sink = await db(store).select().from(sinks).where(eq(sinks.name, name)).get();
  if (sink) return sink;
  throw notFound("sink", name.slice(0, 100), "`assay sinks list` shows what there is.");
}

export function sinkPage(store: Store, query: PageQuery): Promise<Page<SinkRow>> {
  return pageByName(store, sinks, "name", query);
}

/** False when the name is taken. */
export function insertSink(store: StoreWithCaller, row: SinkRow): Promise<boolean> {
  const insert = db(store).insert(sinks).values(row).onConflictDoNothing();
  return writeAudited(store, insert, "sink.create", row.name, { kind: row.kind });
}

export async function patchSink(
  store: StoreWithCaller,
  row: SinkRow,
  changes: Partial<SinkRow>,
  action: "sink.update" | "sink.rotate",
  details: Record<string, unknown>,
): Promise<SinkRow> {
  const changed = { ...changes, updatedAt: now() };
  const patch = db(store).update(sinks).set(changed).where(eq(sinks.id, row.id));
  await writeAudited(store, patch, action, row.name, details);
  return { ...row, ...changed };
}

export async function dropSink(store: StoreWithCaller, { id, name }: SinkRow): Promise<void> {
  await writeAudited(store, db(store).delete(sinks).where(eq(sinks.id, id)), "sink.delete", name);
}

/** The enabled sinks that take events, and not only scores for a platform's own records. */
export function enabledWebhooks(store: Store): Promise<SinkRow[]> {
  return db(store)
    .select()
    .from(sinks)
    .where(and(eq(sinks.enabled, true), isNull(sinks.targetKey)));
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

/** Newest first. */
export async function deliveryPage(
  store: Store,
  sinkId: string,
  { status, limit, cursor }: SinkDeliveryQuery,
): Promise<Page<SinkDeliveryRow>> {
  const older = lt(sinkDeliveries.seq, numberIn(cursor) ?? Number.MAX_SAFE_INTEGER);
  const rows = await db(store)
    .select()
    .from(sinkDeliveries)
    .where(and(deliveriesOf(sinkId), matching(sinkDeliveries.status, status), older))
    .orderBy(desc(sinkDeliveries.seq))
    .limit(limit + 1);
  return toPage(rows, limit, ({ seq }) => seq);
}

/**
 * Makes Pending and Failed deliveries due now, ends the sink's wait, and says how many there were.
 */
export async function requeueDeliveries(
  store: Store,
  sinkId: string,
  ids?: string[],
): Promise<number> {
  const isAskedFor = ids && inArray(sinkDeliveries.id, listed(ids));
  const [requeued] = await transact(store, [
    db(store)
      .update(sinkDeliveries)
      .set({ status: "Pending", attempts: 0, dueAt: 0 })
      .where(and(deliveriesOf(sinkId, "Pending", "Failed"), isAskedFor)),
    db(store).update(sinks).set({ heldUntil: 0, restedAt: 0 }).where(eq(sinks.id, sinkId)),
  ]);
  return requeued?.meta.changes ?? 0;
}

/** Makes the deliveries that wait for another attempt due now, since the receiver is back. */
export async function releaseDeliveries(store: Store, sinkId: string): Promise<void> {
  await db(store)
    .update(sinkDeliveries)
    .set({ dueAt: 0 })
    .where(and(deliveriesOf(sinkId, "Pending"), gt(sinkDeliveries.dueAt, Date.now())));
}

/** Stores how a round of deliveries went, and what it showed of the sink's health. */
export async function recordAttempts(
  store: Store,
  sinkId: string,
  attempts: (Partial<SinkDeliveryRow> & { seq: number })[],
  health: Partial<SinkRow>,
): Promise<void> {
  const writes = attempts.map(({ seq, ...result }) =>
    db(store)
      .update(sinkDeliveries)
      .set(result)
      .where(and(eq(sinkDeliveries.seq, seq), deliveriesOf(sinkId))),
  );
  await writeWithHealth(store, sinkId, writes, health);
}

export async function writeWithHealth(
  store: Store,
  sinkId: string,
  results: Write[],
  health: Partial<SinkRow>,
): Promise<void> {
  const writes = [...results];
  if (Object.keys(health).length > 0) {
    writes.push(db(store).update(sinks).set(health).where(eq(sinks.id, sinkId)));
  }
  await withRetries(() => transact(store, writes));
}

/** Written as the index on these deliveries has it. */
export const IS_ALERT = sql.raw("type IN ('alert.fired', 'alert.cleared')");

/** An alert's events go one at a time, so that none is said to clear before it has fired. */
export function nextAlertOf(sinkId: string): SQL {
  return sql`(SELECT seq FROM sink_deliveries INDEXED BY sink_deliveries_of_alerts
    WHERE sink_id = ${sinkId} AND status = 'Pending' AND ${IS_ALERT} ORDER BY seq LIMIT 1)`;
}

/** The sink as it is now, and the deliveries whose turn has come. New ones go before retries. */
export async function dueDeliveries(
  store: Store,
  sinkId: string,
  limit: number,
): Promise<{ sink?: SinkRow; due: SinkDeliveryRow[] }> {
  const isInTurn = sql`(NOT ${IS_ALERT} OR ${sinkDeliveries.seq} = ${nextAlertOf(sinkId)})`;
  const [[sink], due] = await db(store).batch([
    db(store).select().from(sinks).where(eq(sinks.id, sinkId)),
    db(store)
      .select()
      .from(sinkDeliveries)
      .where(and(deliveriesOf(sinkId, "Pending"), lte(sinkDeliveries.dueAt, Date.now()), isInTurn))
      .orderBy(asc(sinkDeliveries.dueAt), asc(sinkDeliveries.seq))
      .limit(limit),
  ]);
  return { sink, due: sink && sink.heldUntil > Date.now() ? [] : due };
}

/** Queues a drift for the sinks that want it. Each sink gets one message for each `name`. */
export async function queueDriftEvent(
  store: Store,
  name: string,
  rubricKey: string,
  data: object,
): Promise<void> {
  await db(store).run(sql`INSERT INTO sink_events
    VALUES ('drift.found', ${name}, ${rubricKey}, NULL, false, 'failure', ${JSON.stringify(data)})`);
}

/** Deletes deliveries that ended with these statuses before a time. Says whether more are left. */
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
