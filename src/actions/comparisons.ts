import type { Page, PageQuery } from "../api/common.ts";
import type {
  Comparison,
  ComparisonQuery,
  ComparisonRequest,
  ComparisonSummary,
  Pair,
} from "../api/comparisons.ts";
import type { ModelCall } from "../api/evaluations.ts";
import { newId } from "../core/ids.ts";
import { sleep } from "../core/values.ts";
import { judgePair } from "../engine/compare.ts";
import type { Context } from "../engine/context.ts";
import { type Idempotency, sameRequest } from "../engine/idempotency.ts";
import { findRubric } from "../engine/refs.ts";
import { holdingKey, takeKey } from "../store/comparison-keys.ts";
import {
  pageOfComparisons,
  readComparison,
  requireComparison,
  storeComparison,
} from "../store/comparisons.ts";
import { pageOfCalls } from "../store/history/calls.ts";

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
  { rubric, ...page }: ComparisonQuery,
): Promise<Page<ComparisonSummary>> {
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  return pageOfComparisons(ctx, named?.rubric.id, page);
}

export { eraseComparison } from "../store/comparisons.ts";
