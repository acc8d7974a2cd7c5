import type { Removed } from "../../api/integrations.ts";
import { notFound } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireSource } from "../../store/sources.ts";

export async function deleteSourceDelivery(
  ctx: Context,
  name: string,
  id: string,
): Promise<Removed> {
  const source = await requireSource(ctx, name);
  if (!(await ctx.traffic.inbox(source.id).discard(id)))
    throw notFound("delivery", id.slice(0, 256));
  await ctx.transact([audited(ctx, "delivery.delete", name, { id })]);
  return { id, deleted: true };
}
