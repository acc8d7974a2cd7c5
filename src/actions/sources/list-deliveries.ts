import type { Page } from "../../api/common.ts";
import type { SourceDelivery, SourceDeliveryQuery } from "../../api/sources.ts";
import type { Context } from "../../engine/context.ts";
import { numberIn } from "../../store/paging.ts";
import { requireSource } from "../../store/sources.ts";

/** Newest first. */
export async function listSourceDeliveries(
  ctx: Context,
  name: string,
  { cursor, ...query }: SourceDeliveryQuery,
): Promise<Page<SourceDelivery>> {
  const { id } = await requireSource(ctx, name);
  // Read here, since an error loses its status on the way out of a Durable Object.
  const before = numberIn(cursor);
  return ctx.traffic.inbox(id).list({ ...query, before });
}
