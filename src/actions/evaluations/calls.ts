import type { Page, PageQuery } from "../../api/common.ts";
import type { ModelCall } from "../../api/evaluations.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { requireNotBlindTo } from "../../engine/review/blind.ts";
import { withoutExamples } from "../../evaluators/prompting/user-message.ts";
import { pageOfCalls } from "../../store/calls.ts";

export async function listCalls(
  ctx: Context,
  id: string,
  query: PageQuery,
): Promise<Page<ModelCall>> {
  const row = await requireEvaluation(ctx, id);
  if (row.callsKey !== null) await requireNotBlindTo(ctx, row);
  const page = await pageOfCalls(ctx, row, query);
  // A judge's examples are other keys' subjects.
  return onlyMadeBy(ctx.caller) ? { ...page, items: page.items.map(withoutExamples) } : page;
}
