// A chat sink's deliveries, of which all that are due go out as one message, alerts aside.

import { and, asc, desc, eq, inArray, lte, not, notInArray, type SQL, sql } from "drizzle-orm";
import type { SinkEvent, Standing, Tally } from "../../api/sinks.ts";
import { db, listed, readColumn } from "../connection.ts";
import {
  deliveriesOf,
  IS_ALERT,
  nextAlertOf,
  type SinkDeliveryRow,
  type SinkRow,
  writeWithHealth,
} from "../sinks.ts";
import type { Store } from "../store.ts";
import { sinkDeliveries } from "../tables/traffic.ts";
import { readTallies } from "./alerts.ts";

export function dueAlert(store: Store, sinkId: string): Promise<SinkDeliveryRow | undefined> {
  const { seq, dueAt } = sinkDeliveries;
  const isDue = and(eq(seq, nextAlertOf(sinkId)), lte(dueAt, Date.now()));
  return db(store).select().from(sinkDeliveries).where(isDue).get();
}

export interface Newest extends Pick<SinkDeliveryRow, "seq" | "createdAt"> {
  /** It is an item of a batch that has more to come. */
  hasMoreToCome: number;
}

export function newestDelivery(store: Store, sinkId: string): Promise<Newest> {
  return db(store).get(sql`
    SELECT seq, created_at AS createdAt, EXISTS (
      SELECT 1 FROM evaluations AS e JOIN batches ON batches.id = e.batch_id
      WHERE e.id = about AND batches.status = 'Running') AS hasMoreToCome
    FROM sink_deliveries INDEXED BY sink_deliveries_by_sink
    WHERE sink_id = ${sinkId} ORDER BY seq DESC LIMIT 1`);
}

/** The deliveries of one message. Its bounds keep out any that come, or fall due, while it is sent. */
export interface Digest {
  sinkId: string;
  lastSeq: number;
  dueBy: number;
}

const VERDICTS: SinkEvent[] = ["evaluation.submitted", "evaluation.failed"];

function isIn({ sinkId, lastSeq, dueBy }: Digest, types?: SinkEvent[]): SQL | undefined {
  const { seq, dueAt, type } = sinkDeliveries;
  return and(
    deliveriesOf(sinkId, "Pending"),
    types ? inArray(type, types) : not(IS_ALERT),
    lte(dueAt, dueBy),
    lte(sql`+${seq}`, lastSeq),
  );
}

/** Marks as Skipped the digest's verdicts that have been withdrawn, and whatever `ids` name. */
export async function skipInDigest(
  store: Store,
  digest: Digest,
  ids: string[] = [],
): Promise<void> {
  const isGone = sql`(about IN ${listed(ids)} OR EXISTS (SELECT 1 FROM evaluations AS e
    WHERE e.id = about AND +e.status = 'Withdrawn'))`;
  await db(store)
    .update(sinkDeliveries)
    .set({ status: "Skipped", dueAt: Date.now(), error: null })
    .where(and(isIn(digest), isGone));
}

/** The first few of the digest's batches or drifts, failures first, and how many it has in all. */
export async function eventsOfDigest(
  store: Store,
  digest: Digest,
  type: "batch.done" | "drift.found",
  limit: number,
): Promise<{ rows: SinkDeliveryRow[]; total: number }> {
  const { standing, seq } = sinkDeliveries;
  const found = await db(store)
    .select({ row: sinkDeliveries, total: sql<number>`count(*) OVER ()` })
    .from(sinkDeliveries)
    .where(isIn(digest, [type]))
    .orderBy(desc(eq(standing, "failure")), asc(seq))
    .limit(limit);
  return { rows: found.map(({ row }) => row), total: found[0]?.total ?? 0 };
}

export function tallyDigest(store: Store, digest: Digest): Promise<Tally[]> {
  return readTallies(store, sql`about`, sql`sink_deliveries WHERE ${isIn(digest, VERDICTS)}`);
}

/** The ids of a few of the digest's evaluations: failures first, passes last, and then by age. */
export async function someOfDigest(store: Store, digest: Digest, limit: number): Promise<string[]> {
  const { about, standing, seq } = sinkDeliveries;
  const fine: Standing[] = ["passed", "scored"];
  const rows = await db(store)
    .select({ about })
    .from(sinkDeliveries)
    .where(isIn(digest, VERDICTS))
    .orderBy(desc(eq(standing, "failure")), desc(notInArray(standing, fine)), asc(seq))
    .limit(limit);
  return rows.map((row) => row.about);
}

/** How many attempts the digest's least tried delivery has had, so that none is given up early. */
export async function attemptsAt(store: Store, digest: Digest): Promise<number> {
  const query = sql`SELECT min(attempts) FROM sink_deliveries WHERE ${isIn(digest)}`;
  return (await readColumn<number | null>(store, query))[0] ?? 0;
}

/** Stores how a message went, for each of its deliveries, and what it showed of the sink's health. */
export function recordDigest(
  store: Store,
  digest: Digest,
  result: Partial<SinkDeliveryRow>,
  health: Partial<SinkRow>,
): Promise<void> {
  const write = db(store).update(sinkDeliveries).set(result).where(isIn(digest));
  return writeWithHealth(store, digest.sinkId, [write], health);
}
