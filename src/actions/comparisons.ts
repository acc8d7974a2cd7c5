import { and, desc, eq } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type {
  Comparison,
  ComparisonQuery,
  ComparisonRequest,
  ComparisonSummary,
  Pair,
} from "../api/comparisons.ts";
import type { ModelCall } from "../api/evaluations.ts";
import { onlyMadeBy } from "../core/caller.ts";
import { newId } from "../core/ids.ts";
import { sleep } from "../core/values.ts";
import { judgePair } from "../engine/compare.ts";
import type { Context } from "../engine/context.ts";
import { type Idempotency, sameRequest } from "../engine/idempotency.ts";
import { findRubric } from "../engine/refs.ts";
import { audited } from "../store/audit.ts";
import { holdingKey, takeKey } from "../store/comparison-keys.ts";
import {
  objectKeys,
  readComparison,
  requireComparison,
  storeComparison,
} from "../store/comparisons.ts";
import { bucket, db, transact } from "../store/connection.ts";
import { pageOfCalls } from "../store/history/calls.ts";
import { before, toPage } from "../store/paging.ts";
import { comparisonKeys, comparisons } from "../store/tables/comparisons.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

/** Judges and stores a comparison. A repeat of a key waits for the first request's result. */
export async function createComparison(
  ctx: Context,
  request: ComparisonRequest,
  idempotency?: Idempotency,
): Promise<Comparison> {
  const id = newId();
  const judgeAndStore = async (): Promise<Comparison> => {
    const judged = await judgePair(ctx, id, request);
    await storeComparison(ctx, judged);
    return judged.comparison;
  };
  if (!idempotency) return outlivingCaller(ctx, judgeAndStore());

  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const holder = await takeKey(ctx, { ...idempotency, comparisonId: id });
    if (holder?.comparisonId === id)
      return outlivingCaller(ctx, holdingKey(ctx, id, judgeAndStore));
    if (holder && sameRequest(holder, idempotency).heldUntil === null) {
      return (await readComparison(ctx, holder.comparisonId)).comparison;
    }
    await sleep(pause);
  }
}

/** A caller who hangs up has still paid for the calls. */
function outlivingCaller<T>(ctx: Context, work: Promise<T>): Promise<T> {
  ctx.waitUntil(work.catch(() => undefined));
  return work;
}

export async function getComparison(ctx: Context, id: string): Promise<Comparison> {
  return (await readComparison(ctx, id)).comparison;
}

export async function getPair(ctx: Context, id: string): Promise<Pair> {
  return (await readComparison(ctx, id)).pair;
}

export async function listComparisonCalls(
  ctx: Context,
  id: string,
  query: PageQuery,
): Promise<Page<ModelCall>> {
  return pageOfCalls(ctx, await requireComparison(ctx, id), query);
}

/** Newest first. */
export async function listComparisons(
  ctx: Context,
  { rubric, limit, cursor }: ComparisonQuery,
): Promise<Page<ComparisonSummary>> {
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  const maker = onlyMadeBy(ctx.caller);
  const rows = await db(ctx)
    .select()
    .from(comparisons)
    .where(
      and(
        named && eq(comparisons.rubricId, named.rubric.id),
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
export async function eraseComparison(ctx: Context, id: string): Promise<void> {
  await requireComparison(ctx, id);
  await bucket(ctx).delete(Object.values(objectKeys(id)));
  await transact(ctx, [
    db(ctx).delete(comparisons).where(eq(comparisons.id, id)),
    db(ctx).delete(comparisonKeys).where(eq(comparisonKeys.comparisonId, id)),
    audited(ctx, "comparison.erase", id),
  ]);
}
