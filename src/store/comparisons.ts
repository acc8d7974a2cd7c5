import { and, desc, eq } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { Comparison, ComparisonSummary, Pair } from "../api/comparisons.ts";
import { type Caller, onlyMadeBy, reach } from "../core/caller.ts";
import { notFound } from "../core/errors.ts";
import type { Exchange } from "../models/routing.ts";
import { audited } from "./audit.ts";
import { bucket, db, transact } from "./connection.ts";
import { transactKeepingPayloads, type Writer } from "./erasure/keep-payloads.ts";
import { putCalls } from "./history/calls.ts";
import { putOnce } from "./objects.ts";
import { before, toPage } from "./paging.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";
import { type ComparisonRow, comparisonKeys, comparisons } from "./tables/comparisons.ts";

type Reader = Store & { caller: Caller };

export interface Judged {
  comparison: Comparison;
  pair: Pair;
  exchanges: Exchange[];
}

type Kept = Omit<Judged, "exchanges">;

export function objectKeys(id: string): { record: string; calls: string } {
  return { record: `comparisons/${id}`, calls: `comparisons/${id}.calls` };
}

/** R2 first, then one batch that also settles the comparison's idempotency key. */
export async function storeComparison(
  store: Reader & Writer,
  { exchanges, ...record }: Judged,
): Promise<void> {
  const { caller } = store;
  const { orders: _orders, criteria: _criteria, ...summary } = record.comparison;
  const { id, rubric } = summary;
  const keys = objectKeys(id);
  const [[place]] = await Promise.all([
    putCalls(store, keys.calls, [exchanges]),
    putOnce(store, keys.record, JSON.stringify(record)),
  ]);
  const row = { id, rubricId: rubric.id, createdBy: caller.id, summary, ...place };
  const statements = [
    db(store).insert(comparisons).values(row).onConflictDoNothing(),
    db(store)
      .update(comparisonKeys)
      .set({ heldUntil: null })
      .where(eq(comparisonKeys.comparisonId, id)),
  ];
  // It has no payload, but may be a copy of a subject that was erased meanwhile.
  await transactKeepingPayloads(store, statements, []);
}

/** Another key's comparison is as good as absent to a caller without `read`. */
export async function requireComparison(store: Reader, id: string): Promise<ComparisonRow> {
  const row = await db(store).select().from(comparisons).where(eq(comparisons.id, id)).get();
  return reach(store.caller, "see", row, { kind: "comparison", id });
}

export async function readComparison(store: Reader, id: string): Promise<Kept> {
  await requireComparison(store, id);
  const object = await withRetries(() => bucket(store).get(objectKeys(id).record));
  if (!object) throw notFound("comparison", id);
  return object.json<Kept>();
}

/** Newest first, among those that the caller may see. */
export async function pageOfComparisons(
  store: Reader,
  rubricId: string | undefined,
  { limit, cursor }: PageQuery,
): Promise<Page<ComparisonSummary>> {
  const maker = onlyMadeBy(store.caller);
  const rows = await db(store)
    .select()
    .from(comparisons)
    .where(
      and(
        rubricId === undefined ? undefined : eq(comparisons.rubricId, rubricId),
        maker === undefined ? undefined : eq(comparisons.createdBy, maker),
        before(comparisons.id, cursor),
      ),
    )
    .orderBy(desc(comparisons.id))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    (row) => row.id,
    (row) => row.summary,
  );
}

/** The text goes first, so that an erasure cut short can be asked for again. */
export async function eraseComparison(store: Reader, id: string): Promise<void> {
  await requireComparison(store, id);
  await bucket(store).delete(Object.values(objectKeys(id)));
  await transact(store, [
    db(store).delete(comparisons).where(eq(comparisons.id, id)),
    db(store).delete(comparisonKeys).where(eq(comparisonKeys.comparisonId, id)),
    audited(store, "comparison.erase", id),
  ]);
}
