import { gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Source } from "../../api/sources.ts";
import type { Context } from "../../engine/context.ts";
import { sourceView } from "../../engine/traffic/sources.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { sources } from "../../store/tables/traffic.ts";

export async function listSources(
  ctx: Context,
  { limit, cursor }: PageQuery,
): Promise<Page<Source>> {
  const rows = await ctx.db
    .select()
    .from(sources)
    .where(gt(sources.name, nameIn("sources", cursor)))
    .orderBy(sources.name)
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ name }) => nameCursor("sources", name),
    (row) => sourceView(ctx, row),
  );
  return { ...page, items: await Promise.all(page.items) };
}
