import type { Requeue, Requeued } from "../../api/integrations.ts";
import type { Context } from "../../engine/context.ts";
import { requireSource } from "../../store/sources.ts";

/** Has Failed deliveries handled again, by the source as it is now. */
export async function replayDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const { id } = await requireSource(ctx, name);
  return { queued: await ctx.traffic.inbox(id).replay(ids) };
}
