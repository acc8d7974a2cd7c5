import { desc } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import { ApiKey } from "../../api/keys.ts";
import type { Context } from "../../engine/context.ts";
import { before, toPage } from "../../store/paging.ts";
import { apiKeys } from "../../store/tables/library.ts";

export async function listKeys(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<ApiKey>> {
  const rows = await ctx.db
    .select()
    .from(apiKeys)
    .where(before(apiKeys.id, cursor))
    .orderBy(desc(apiKeys.id))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ id }) => id,
    (row) => ApiKey.parse(row),
  );
}
