import type { Page, PageQuery } from "../../api/common.ts";
import type { ModelCall } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { pageOfCalls } from "../../store/calls.ts";

export async function listCalls(
  ctx: Context,
  id: string,
  query: PageQuery,
): Promise<Page<ModelCall>> {
  return pageOfCalls(ctx, await requireEvaluation(ctx, id), query);
}
