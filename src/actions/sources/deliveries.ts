import type { Page } from "../../api/common.ts";
import type { Removed, Requeue, Requeued } from "../../api/integrations.ts";
import type { KeptDelivery, SourceDelivery, SourceDeliveryQuery } from "../../api/sources.ts";
import { notFound } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { recordAudit } from "../../store/audit.ts";
import { findFailures } from "../../store/history/source-failures.ts";
import { numberIn } from "../../store/paging.ts";
import { requireSource } from "../../store/sources.ts";
import { replayParcel, unpack } from "./parcels.ts";

/** Newest first. */
export async function listSourceDeliveries(
  ctx: Context,
  name: string,
  { cursor, ...query }: SourceDeliveryQuery,
): Promise<Page<SourceDelivery>> {
  const { id } = await requireSource(ctx, name);
  // The cursor is checked here, since an error loses its status on the way out of a Durable Object.
  const before = numberIn(cursor);
  return ctx.traffic.inbox(id).list({ ...query, before });
}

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

export async function deleteSourceDelivery(
  ctx: Context,
  name: string,
  id: string,
): Promise<Removed> {
  const source = await requireSource(ctx, name);
  if (!(await ctx.traffic.inbox(source.id).discard(id)))
    throw notFound("delivery", id.slice(0, 256));
  await recordAudit(ctx, "delivery.delete", name, { id });
  return { id, deleted: true };
}

/**
 * Has Failed deliveries handled again, and Failed evaluations judged again, by the source as it is
 * now.
 */
export async function replayDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const source = await requireSource(ctx, name);
  const inbox = ctx.traffic.inbox(source.id);
  const failures = await findFailures(
    ctx,
    source,
    ids && [...ids, ...(await inbox.sessionKeys(ids))],
  );
  const queued = await inbox.replay(ids);
  if (failures.length === 0) return { queued };
  const { received } = await inbox.accept(source.id, failures.map(replayParcel));
  return { queued: queued + received };
}
