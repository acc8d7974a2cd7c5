import type { Evaluation, ExportFormat, HistoryFilter } from "../../api/evaluations.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { selectionOf } from "../../engine/history.ts";
import { csvOf } from "../../engine/history-csv.ts";
import { findRubric } from "../../engine/refs.ts";
import { type Blind, blindOf, shownUnder } from "../../engine/review/blind.ts";
import { nodes } from "../../rubric/tree.ts";
import { historyCursor, readHistory, type Selection } from "../../store/history.ts";
import { versionBody } from "../../store/rubrics.ts";

// One request may make 1,000 queries and hold 128 MB, so pages are sized by the rows seen so far.
const FIRST_PAGE = 20;
const LARGEST_PAGE = 2000;
const CHARACTERS_PER_PAGE = 6_000_000;

/** The text of a download, in pieces. A bad filter is refused before the first of them. */
export async function exportEvaluations(
  ctx: Context,
  filter: HistoryFilter,
  format: ExportFormat,
): Promise<AsyncIterable<string>> {
  const blind = await blindOf(ctx);
  const selection = await selectionOf(ctx, filter, blind);
  const pages = pagesOf(ctx, selection, blind);
  return format === "csv" ? csvOf(pages, await criterionKeys(ctx, selection)) : linesOf(pages);
}

async function* pagesOf(
  ctx: Context,
  selection: Selection,
  blind: Blind,
): AsyncGenerator<Evaluation[]> {
  let page: { limit: number; cursor?: string } = { limit: FIRST_PAGE };
  for (;;) {
    const rows = await readHistory(ctx, selection, page);
    const last = rows.at(-1);
    if (!last) return;
    yield rows.map((row) => shownUnder(blind, row));
    if (rows.length <= page.limit) return;
    const rowSize =
      JSON.stringify(rows.slice(-FIRST_PAGE)).length / Math.min(rows.length, FIRST_PAGE);
    const limit = Math.min(LARGEST_PAGE, Math.ceil(CHARACTERS_PER_PAGE / rowSize));
    page = { limit, cursor: historyCursor(selection, last) };
  }
}

async function* linesOf(pages: AsyncIterable<Evaluation[]>): AsyncGenerator<string> {
  for await (const page of pages) yield page.map((one) => `${JSON.stringify(one)}\n`).join("");
}

/** Criteria get columns of their own when the rows share a rubric. */
async function criterionKeys(ctx: Context, selection: Selection): Promise<string[]> {
  const { batch, rubricId, versionId } = selection;
  const pinned = batch ? (await requireBatch(ctx, batch)).plan.rubric.versionId : versionId;
  const versions = !pinned && rubricId ? (await findRubric(ctx, rubricId)).versions : [];
  // Keys can only come and go with a major or a minor, so one version of each is enough.
  const distinct = new Map(versions.map(({ major, minor, id }) => [`${major}.${minor}`, id]));
  const keys = new Set<string>();
  for (const id of pinned ? [pinned] : distinct.values()) {
    for (const { key } of nodes((await versionBody(ctx, id)).criteria)) keys.add(key);
  }
  return [...keys];
}
