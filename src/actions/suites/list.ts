import { gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Suite } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { toPage } from "../../store/paging.ts";
import { suiteView } from "../../store/suites.ts";
import { suites } from "../../store/tables/suites.ts";

export async function listSuites(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Suite>> {
  const rows = await ctx.db
    .select()
    .from(suites)
    .where(cursor ? gt(suites.name, cursor) : undefined)
    .orderBy(suites.name)
    .limit(limit + 1);
  return toPage(rows, limit, ({ name }) => name, suiteView);
}
