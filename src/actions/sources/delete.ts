import { eq } from "drizzle-orm";
import type { Removed } from "../../api/integrations.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireSource } from "../../store/sources.ts";
import { sources } from "../../store/tables/traffic.ts";

/** Its deliveries go with it, and its evaluations stay. */
export async function deleteSource(ctx: Context, name: string): Promise<Removed> {
  const { id } = await requireSource(ctx, name);
  await ctx.transact([
    ctx.db.delete(sources).where(eq(sources.id, id)),
    audited(ctx, "source.delete", name),
  ]);
  await ctx.traffic.inbox(id).empty();
  return { id, deleted: true };
}
