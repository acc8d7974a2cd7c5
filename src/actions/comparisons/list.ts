import { and, desc, eq } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { ComparisonQuery, ComparisonSummary } from "../../api/comparisons.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { before, toPage } from "../../store/paging.ts";
import { comparisons } from "../../store/tables/comparisons.ts";

/** Newest first. */
export async function listComparisons(
  ctx: Context,
  { rubric, limit, cursor }: ComparisonQuery,
): Promise<Page<ComparisonSummary>> {
  const named = rubric === undefined ? undefined : await findRubric(ctx, rubric);
  const maker = onlyMadeBy(ctx.caller);
  const rows = await ctx.db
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
