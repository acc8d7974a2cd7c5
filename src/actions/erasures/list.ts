import { desc } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Erasure } from "../../api/erasures.ts";
import type { Context } from "../../engine/context.ts";
import { erasureView } from "../../store/erasure/erasures.ts";
import { before, toPage } from "../../store/paging.ts";
import { erasures } from "../../store/tables/erasures.ts";

export async function listErasures(
  { db }: Context,
  { limit, cursor }: PageQuery,
): Promise<Page<Erasure>> {
  const rows = await db
    .select()
    .from(erasures)
    .where(before(erasures.id, cursor))
    .orderBy(desc(erasures.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, erasureView);
}
