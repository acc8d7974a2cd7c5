import type { KeptDelivery } from "../../api/sources.ts";
import { notFound } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { unpack } from "../../engine/traffic/parcels.ts";
import { requireSource } from "../../store/sources.ts";

export async function getSourceDelivery(
  ctx: Context,
  name: string,
  id: string,
): Promise<KeptDelivery> {
  const source = await requireSource(ctx, name);
  const kept = await ctx.traffic.inbox(source.id).read(id);
  if (!kept) throw notFound("delivery", id.slice(0, 256));
  return { ...kept.delivery, payload: unpack(source.kind, id, kept.parts).payload ?? null };
}
