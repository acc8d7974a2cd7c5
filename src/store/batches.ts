import { and, eq, inArray, lt, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import { LIMITS } from "../core/limits.ts";
import { formsOfKey } from "../core/stand-ins.ts";
import { db, listed } from "./connection.ts";
import { matching, pageNewestFirst } from "./paging.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";
import { batches } from "./tables/batches.ts";

export type BatchRow = typeof batches.$inferSelect;

/** The part of a batch that its coordinator decides. The rest is counted by the database. */
export type BatchSpec = Pick<
  BatchRow,
  | "id"
  | "total"
  | "received"
  | "retriesAsked"
  | "cancelled"
  | "concurrency"
  | "idempotencyKey"
  | "requestHash"
  | "createdBy"
  | "createdAt"
  | "shared"
  | "plan"
>;

export function findBatch(store: Store, id: string): Promise<BatchRow | undefined> {
  return db(store).select().from(batches).where(eq(batches.id, id)).get();
}

export function findBatchByKey(store: Store, key: string): Promise<BatchRow | undefined> {
  return db(store)
    .select()
    .from(batches)
    .where(inArray(batches.idempotencyKey, formsOfKey(key)))
    .get();
}

export function batchPage(
  store: Store,
  query: PageQuery,
  createdBy?: string,
): Promise<Page<BatchRow>> {
  return pageNewestFirst(store, batches, query, matching(batches.createdBy, createdBy));
}

/** Each figure only grows, so writes may be repeated and may arrive in any order. */
export function writeBatch(store: Store, spec: BatchSpec): Promise<BatchRow> {
  return withRetries(() =>
    db(store)
      .insert(batches)
      .values(spec)
      .onConflictDoUpdate({
        target: batches.id,
        set: {
          received: sql`max(received, excluded.received)`,
          retriesAsked: sql`max(retries_asked, excluded.retries_asked)`,
          cancelled: sql`max(cancelled, excluded.cancelled)`,
        },
      })
      .returning()
      .get(),
  );
}

// A batch whose sender has died would wait for the rest of its items for ever. Silence is read
// from a time and changes nothing, so no alarm is needed, and a sender that was only slow goes on.

/** Whether all that came has been judged, and the rest is overdue. */
export function isAbandoned(batch: BatchRow): boolean {
  const { status, received, total, submitted, failed, awaitedUntil, createdAt } = batch;
  const isIdle = submitted + failed >= received && batch.retriesDone >= batch.retriesAsked;
  const due = awaitedUntil
    ? Date.parse(awaitedUntil)
    : Date.parse(createdAt) + LIMITS.uploadSilenceSeconds * 1000;
  return status === "Running" && received < total && isIdle && due < Date.now();
}

/** In SQL, for a row of `batches`: Running, and not abandoned. */
export const IS_LIVE = sql`(status = 'Running' AND (
  received = total OR submitted + failed < received OR retries_done < retries_asked
  OR coalesce(unixepoch(awaited_until),
    unixepoch(created_at) + ${sql.raw(String(LIMITS.uploadSilenceSeconds))}) >= unixepoch()))`;

/** Notes that the sender of these batches is alive, and gives those that still lack items. */
export function awaitMore(
  store: Store,
  ids: string[],
  seconds: number = LIMITS.uploadSilenceSeconds,
): Promise<BatchRow[]> {
  return db(store)
    .update(batches)
    .set({ awaitedUntil: new Date(Date.now() + seconds * 1000).toISOString() })
    .where(and(sql`${batches.id} IN ${listed(ids)}`, lt(batches.received, batches.total)))
    .returning();
}
