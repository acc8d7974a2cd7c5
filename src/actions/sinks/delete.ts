import { eq } from "drizzle-orm";
import type { Removed } from "../../api/integrations.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireSink } from "../../store/sinks.ts";
import { sinks } from "../../store/tables/traffic.ts";

/** Its deliveries go with it, sent or not. */
export async function deleteSink(ctx: Context, name: string): Promise<Removed> {
  const { id } = await requireSink(ctx, name);
  await ctx.transact([
    ctx.db.delete(sinks).where(eq(sinks.id, id)),
    audited(ctx, "sink.delete", name),
  ]);
  return { id, deleted: true };
}
