import { and, eq } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { Comparison, ComparisonSummary, Pair } from "../api/comparisons.ts";
import { type Caller, onlyMadeBy, reach } from "../core/caller.ts";
import { notFound } from "../core/errors.ts";
import type { Exchange } from "../models/routing.ts";
import { audited } from "./audit.ts";
import { bucket, db, transact } from "./connection.ts";
import { transactKeepingPayloads, type Writer } from "./erasure/keep-payloads.ts";
import { putCalls } from "./history/calls.ts";
import { matching, pageNewestFirst } from "./paging.ts";
import { putOnce, withRetries } from "./retry.ts";
import type { Store } from "./store.ts";
import { type ComparisonRow, comparisons } from "./tables/comparisons.ts";

type Reader = Store & { caller: Caller };

/** Who asked for a comparison, and under which idempotency key. */
export type ComparisonOrigin = Pick<ComparisonRow, "createdBy"> &
  Partial<Pick<ComparisonRow, "idempotencyKey" | "requestHash">>;

export interface ComparisonRecord {
  comparison: Comparison;
  pair: Pair;
}

export function objectKeys(id: string): { record: string; calls: string } {
  return { record: `comparisons/${id}`, calls: `comparisons/${id}.calls` };
}

/** Writes R2 first, then the row. It can be repeated. */
export async function storeComparison(
  store: Writer,
  record: ComparisonRecord,
  exchanges: Exchange[],
  { createdBy, idempotencyKey, requestHash }: ComparisonOrigin,
): Promise<void> {
  const { orders: _orders, criteria: _criteria, ...summary } = record.comparison;
  const { id, rubric } = summary;
  const keys = objectKeys(id);
  const [[place]] = await Promise.all([
    putCalls(store, keys.calls, [exchanges]),
    putOnce(store, keys.record, JSON.stringify(record)),
  ]);
  const row = {
    id,
    rubricId: rubric.id,
    createdBy,
    idempotencyKey,
    requestHash,
    summary,
    ...place,
  };
  const insert = db(store).insert(comparisons).values(row).onConflictDoNothing();
  // A comparison has no payload, but may be a copy of a subject that was erased meanwhile.
  await transactKeepingPayloads(store, [insert], []);
}

/** A stored comparison with the hash of its request, whoever made it. */
export async function findComparison(
  store: Store,
  by: "id" | "idempotencyKey",
  value: string,
): Promise<{ comparison: Comparison; requestHash: string | null } | undefined> {
  const row = await db(store).select().from(comparisons).where(eq(comparisons[by], value)).get();
  if (!row) return undefined;
  // An erasure takes the objects before the row, which keeps its key until then.
  const erased = { ...row.summary, orders: null, criteria: [] };
  const comparison = (await readRecord(store, row.id))?.comparison ?? erased;
  return { comparison, requestHash: row.requestHash };
}

function readRecord(store: Store, id: string): Promise<ComparisonRecord | undefined> {
  return withRetries(async () =>
    (await bucket(store).get(objectKeys(id).record))?.json<ComparisonRecord>(),
  );
}

export function deleteComparisonObjects(store: Store, id: string): Promise<void> {
  return withRetries(() => bucket(store).delete(Object.values(objectKeys(id))));
}

/** Another key's comparison is as good as absent to a caller without `read`. */
export async function requireComparison(store: Reader, id: string): Promise<ComparisonRow> {
  const row = await db(store).select().from(comparisons).where(eq(comparisons.id, id)).get();
  return reach(store.caller, "see", row, { kind: "comparison", id });
}

export async function readComparison(store: Reader, id: string): Promise<ComparisonRecord> {
  await requireComparison(store, id);
  const record = await readRecord(store, id);
  if (!record) throw notFound("comparison", id);
  return record;
}

/** Newest first, among those that the caller may see. */
export async function pageOfComparisons(
  store: Reader,
  rubricId: string | undefined,
  query: PageQuery,
): Promise<Page<ComparisonSummary>> {
  const where = and(
    matching(comparisons.rubricId, rubricId),
    matching(comparisons.createdBy, onlyMadeBy(store.caller)),
  );
  const page = await pageNewestFirst(store, comparisons, query, where);
  return { ...page, items: page.items.map(({ summary }) => summary) };
}

/** The text goes first, so that an erasure cut short can be asked for again. */
export async function eraseComparison(store: Reader, id: string): Promise<void> {
  await requireComparison(store, id);
  await deleteComparisonObjects(store, id);
  await transact(store, [
    db(store).delete(comparisons).where(eq(comparisons.id, id)),
    audited(store, "comparison.erase", id),
  ]);
}
