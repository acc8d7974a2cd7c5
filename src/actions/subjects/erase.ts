import type { Erasure } from "../../api/erasures.ts";
import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { awaitErasure } from "../../engine/erasure/work.ts";
import { audited } from "../../store/audit.ts";
import { openErasure } from "../../store/erasure/erasures.ts";

/** Erases all that was stored or judged under a name, and keeps the scores. */
export async function eraseSubject(
  ctx: Context,
  { type, id }: { type: string; id: string },
): Promise<Erasure> {
  const erasureId = newId();
  // The daily chores wake the eraser, should a late write die before it could.
  await ctx.traffic.scheduleChores();
  await ctx.transact([
    openErasure(erasureId, { kind: "subject", subjectType: type, subjectId: id }),
    audited(ctx, "subject.erase", `${type}/${id}`, { erasureId }),
  ]);
  return awaitErasure(ctx, erasureId);
}
