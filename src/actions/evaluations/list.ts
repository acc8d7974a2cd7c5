import type { Page } from "../../api/common.ts";
import type { Evaluation, HistoryQuery } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { selectionOf } from "../../engine/history.ts";
import { historyCursor, readHistory } from "../../store/history.ts";
import { toPage } from "../../store/paging.ts";
import { evaluationView } from "../../store/views.ts";

export async function listEvaluations(
  ctx: Context,
  query: HistoryQuery,
): Promise<Page<Evaluation>> {
  const { limit, cursor, ...filter } = query;
  const selection = await selectionOf(ctx, filter);
  const rows = await readHistory(ctx, selection, { limit, cursor });
  return toPage(rows, limit, (row) => historyCursor(selection, row), evaluationView);
}
