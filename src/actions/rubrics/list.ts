import { and, gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { RubricSummary } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { draftOf, highestNumbered, latestPublished } from "../../engine/refs.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { isNamed, summaryOf, versionsOf } from "../../store/rubrics.ts";
import { rubrics } from "../../store/tables/library.ts";

export async function listRubrics(
  ctx: Context,
  { limit, cursor }: PageQuery,
): Promise<Page<RubricSummary>> {
  const rows = await ctx.db
    .select()
    .from(rubrics)
    .where(and(isNamed, gt(rubrics.key, nameIn("rubrics", cursor))))
    .orderBy(rubrics.key)
    .limit(limit + 1);
  const all = await versionsOf(
    ctx,
    rows.map(({ id }) => id),
  );
  const byRubric = Map.groupBy(all, ({ rubricId }) => rubricId);
  const { items, nextCursor } = toPage(
    rows,
    limit,
    ({ key }) => nameCursor("rubrics", key),
    (rubric) => {
      const named = { rubric, versions: byRubric.get(rubric.id) ?? [] };
      const draft = draftOf(named);
      const shown = latestPublished(named) ?? draft ?? highestNumbered(named);
      // A rubric whose only draft was discarded has nothing to show.
      return shown ? [{ ...summaryOf(rubric, shown), hasDraft: draft !== undefined }] : [];
    },
  );
  return { items: items.flat(), nextCursor };
}
