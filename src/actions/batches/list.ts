import { and, desc, eq } from "drizzle-orm";
import type { Batch } from "../../api/batches.ts";
import type { Page, PageQuery } from "../../api/common.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { pausedAmong } from "../../engine/pauses.ts";
import { before, toPage } from "../../store/paging.ts";
import { batches } from "../../store/tables/batches.ts";
import { batchView } from "../../store/views.ts";

export async function listBatches(
  ctx: Context,
  { limit, cursor }: PageQuery,
): Promise<Page<Batch>> {
  const maker = onlyMadeBy(ctx.caller);
  const own = maker === undefined ? undefined : eq(batches.createdBy, maker);
  const rows = await ctx.db
    .select()
    .from(batches)
    .where(and(own, before(batches.id, cursor)))
    .orderBy(desc(batches.id))
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ id }) => id,
    (row) => row,
  );
  const items = page.items.map(async (row) => ({
    ...batchView(row),
    ...(await pausedAmong(ctx, [row])),
  }));
  return { ...page, items: await Promise.all(items) };
}
