import { gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Suite } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { suiteView } from "../../store/suites.ts";
import { suites } from "../../store/tables/suites.ts";

export async function listSuites(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Suite>> {
  const rows = await ctx.db
    .select()
    .from(suites)
    .where(gt(suites.name, nameIn("suites", cursor)))
    .orderBy(suites.name)
    .limit(limit + 1);
  return toPage(rows, limit, ({ name }) => nameCursor("suites", name), suiteView);
}
