import { eq } from "drizzle-orm";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { objectKeys, requireComparison } from "../../store/comparisons.ts";
import { comparisonKeys, comparisons } from "../../store/tables/comparisons.ts";

/** The text goes first, so that an erasure cut short can be asked for again. */
export async function eraseComparison(ctx: Context, id: string): Promise<void> {
  await requireComparison(ctx, id);
  await ctx.bucket.delete(Object.values(objectKeys(id)));
  await ctx.transact([
    ctx.db.delete(comparisons).where(eq(comparisons.id, id)),
    ctx.db.delete(comparisonKeys).where(eq(comparisonKeys.comparisonId, id)),
    audited(ctx, "comparison.erase", id),
  ]);
}
