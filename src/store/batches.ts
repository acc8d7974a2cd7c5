import { and, asc, eq, gt, inArray, isNotNull, isNull, sql } from "drizzle-orm";
import { formsOfKey } from "../core/stand-ins.ts";
import { db } from "./connection.ts";
import { unindexed } from "./history/evaluations.ts";
import { isItemOf } from "./history/list.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";
import { type BatchOrder, type BatchRow, batches } from "./tables/batches.ts";
import { type EvaluationRow, evaluations } from "./tables/evaluations.ts";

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

/** Each figure only grows, so writes may be repeated and may arrive in any order. */
export function writeBatch(store: Store, order: BatchOrder): Promise<BatchRow> {
  return withRetries(() =>
    db(store)
      .insert(batches)
      .values(order)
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

export type FailedItem = Pick<
  EvaluationRow,
  "id" | "batchIndex" | "subjectId" | "subjectDigest" | "contextId" | "metadata"
>;

/** The next failed items whose subjects are there to be judged again. */
export function failedItems(
  store: Store,
  batchId: string,
  afterIndex: number,
  limit: number,
): Promise<FailedItem[]> {
  const { id, batchIndex, subjectId, subjectDigest, contextId, metadata } = evaluations;
  return db(store)
    .select({ id, batchIndex, subjectId, subjectDigest, contextId, metadata })
    .from(evaluations)
    .where(
      and(
        isItemOf(batchId),
        gt(batchIndex, afterIndex),
        eq(unindexed(evaluations.status), "Failed"),
        isNotNull(unindexed(subjectDigest)),
        isNull(evaluations.erasedAt),
      ),
    )
    .orderBy(asc(batchIndex))
    .limit(limit);
}
