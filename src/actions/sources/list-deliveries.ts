import type { Page } from "../../api/common.ts";
import type { SourceDelivery, SourceDeliveryQuery } from "../../api/sources.ts";
import type { Context } from "../../engine/context.ts";
import { requireSource } from "../../store/sources.ts";

/** Newest first. */
export async function listSourceDeliveries(
  ctx: Context,
  name: string,
  query: SourceDeliveryQuery,
): Promise<Page<SourceDelivery>> {
  const { id } = await requireSource(ctx, name);
  return ctx.traffic.inbox(id).list(query);
}
