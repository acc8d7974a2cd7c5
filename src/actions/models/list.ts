import { gt } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Model } from "../../api/models.ts";
import type { Context } from "../../engine/context.ts";
import { modelView } from "../../engine/models.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { models } from "../../store/tables/library.ts";

export async function listModels(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Model>> {
  const rows = await ctx.db
    .select()
    .from(models)
    .where(gt(models.id, nameIn("models", cursor)))
    .orderBy(models.id)
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ id }) => nameCursor("models", id),
    (row) => modelView(ctx, row),
  );
  return { ...page, items: await Promise.all(page.items) };
}
