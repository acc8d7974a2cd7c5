import type { Page, PageQuery } from "../api/common.ts";
import type { Comparison, ComparisonQuery, ComparisonSummary, Pair } from "../api/comparisons.ts";
import type { ModelCall } from "../api/evaluations.ts";
import type { Context } from "../engine/context.ts";
import { findRubric } from "../engine/refs.ts";
import { pageOfComparisons, readComparison, requireComparison } from "../store/comparisons.ts";
import { pageOfCalls } from "../store/history/calls.ts";

export { compare as createComparison } from "../engine/compare.ts";
export { eraseComparison } from "../store/comparisons.ts";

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
