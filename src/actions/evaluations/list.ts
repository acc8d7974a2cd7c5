import type { Page } from "../../api/common.ts";
import type { Evaluation, HistoryQuery } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { selectionOf } from "../../engine/history.ts";
import { blindOf, shownUnder } from "../../engine/review/blind.ts";
import { historyCursor, readHistory } from "../../store/history.ts";
import { toPage } from "../../store/paging.ts";

export async function listEvaluations(
  ctx: Context,
  query: HistoryQuery,
): Promise<Page<Evaluation>> {
  const { limit, cursor, ...filter } = query;
  const blind = await blindOf(ctx);
  const selection = await selectionOf(ctx, filter, blind);
  const rows = await readHistory(ctx, selection, { limit, cursor });
  return toPage(
    rows,
    limit,
    (row) => historyCursor(selection, row),
    (row) => shownUnder(blind, row),
  );
}
