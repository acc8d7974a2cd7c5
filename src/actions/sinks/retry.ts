import { and, eq, inArray } from "drizzle-orm";
import type { Requeue, Requeued } from "../../api/integrations.ts";
import type { Context } from "../../engine/context.ts";
import { listed } from "../../store/lists.ts";
import { deliveriesOf, requireSink } from "../../store/sinks.ts";
import { sinkDeliveries, sinks } from "../../store/tables/traffic.ts";

/** Sends now what has been given up, or is waiting out its back-off or the receiver's wait. */
export async function retryDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const { id } = await requireSink(ctx, name);
  const isAskedFor = ids && inArray(sinkDeliveries.id, listed(ids));
  const { meta } = await ctx.db
    .update(sinkDeliveries)
    .set({ status: "Pending", attempts: 0, dueAt: 0 })
    .where(and(deliveriesOf(id, "Pending", "Failed"), isAskedFor));
  await ctx.db.update(sinks).set({ heldUntil: 0 }).where(eq(sinks.id, id));
  await ctx.traffic.wakeCourier(id);
  return { queued: meta.changes };
}
