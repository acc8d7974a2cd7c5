import { gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Sink } from "../../api/sinks.ts";
import type { Context } from "../../engine/context.ts";
import { sinkView } from "../../engine/traffic/sinks.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { sinks } from "../../store/tables/traffic.ts";

export async function listSinks(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Sink>> {
  const rows = await ctx.db
    .select()
    .from(sinks)
    .where(gt(sinks.name, nameIn("sinks", cursor)))
    .orderBy(sinks.name)
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ name }) => nameCursor("sinks", name),
    (row) => sinkView(ctx, row),
  );
  return { ...page, items: await Promise.all(page.items) };
}
