import { and, desc, eq } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { Run, RunQuery } from "../../api/runs.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { blindOf } from "../../engine/review/blind.ts";
import { currentView, runView, shownRun } from "../../engine/runs/view.ts";
import { before, toPage } from "../../store/paging.ts";
import { batchesOf } from "../../store/runs.ts";
import { runs } from "../../store/tables/suites.ts";

/** Newest first. */
export async function listRuns(ctx: Context, query: RunQuery): Promise<Page<Run>> {
  const { name, limit, cursor } = query;
  const maker = onlyMadeBy(ctx.caller);
  const rows = await ctx.db
    .select()
    .from(runs)
    .where(
      and(
        name ? eq(runs.name, name) : undefined,
        maker ? eq(runs.createdBy, maker) : undefined,
        before(runs.id, cursor),
      ),
    )
    .orderBy(desc(runs.id))
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ id }) => id,
    (row) => row,
  );
  const batches = await batchesOf(ctx, page.items);
  const blind = await blindOf(ctx);
  const items: Run[] = [];
  for (const run of page.items) {
    const view = run.result ? runView(run, batches) : await currentView(ctx, run, batches);
    items.push(await shownRun(ctx, run, view, blind));
  }
  return { ...page, items };
}
