import { desc } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Erasure } from "../../api/erasures.ts";
import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { erasureView, openErasure } from "../../store/erasure/erasures.ts";
import { before, toPage } from "../../store/paging.ts";
import { erasures } from "../../store/tables/erasures.ts";
import { awaitErasure } from "./work.ts";

/** Erases all that was stored or judged under a name, and keeps the scores. */
export async function eraseSubject(
  ctx: Context,
  { type, id }: { type: string; id: string },
): Promise<Erasure> {
  const erasureId = newId();
  // The daily chores wake the eraser, should a late write die before it could.
  await ctx.scheduler.start();
  await transact(ctx, [
    openErasure(erasureId, { kind: "subject", subjectType: type, subjectId: id }),
    audited(ctx, "subject.erase", `${type}/${id}`, { erasureId }),
  ]);
  return awaitErasure(ctx, erasureId);
}

export { readErasure as getErasure } from "../../store/erasure/erasures.ts";

export async function listErasures(
  ctx: Context,
  { limit, cursor }: PageQuery,
): Promise<Page<Erasure>> {
  const rows = await db(ctx)
    .select()
    .from(erasures)
    .where(before(erasures.id, cursor))
    .orderBy(desc(erasures.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, erasureView);
}
