import type { Page, PageQuery } from "../../api/common.ts";
import type { Comparison, Pair } from "../../api/comparisons.ts";
import type { ModelCall } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { pageOfCalls } from "../../store/calls.ts";
import { readComparison, requireComparison } from "../../store/comparisons.ts";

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
