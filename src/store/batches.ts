import { eq, inArray, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import { formsOfKey } from "../core/stand-ins.ts";
import { db } from "./connection.ts";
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
