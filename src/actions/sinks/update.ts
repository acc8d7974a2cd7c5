import { eq } from "drizzle-orm";
import type { Changes } from "../../api/integrations.ts";
import { type Sink, SinkRequest } from "../../api/sinks.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import {
  requireKeyAgain,
  sealSecrets,
  secretsToKeep,
  withChanges,
} from "../../engine/traffic/configuration.ts";
import { sinkConfig, sinkView } from "../../engine/traffic/sinks.ts";
import { audited } from "../../store/audit.ts";
import { requireSink } from "../../store/sinks.ts";
import { sinks } from "../../store/tables/traffic.ts";

export async function updateSink(ctx: Context, name: string, changes: Changes): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const secrets = await secretsToKeep(ctx, row);
  const current = { name, kind: row.kind, enabled: row.enabled, secret: secrets.secret };
  const request = withChanges(SinkRequest, { ...row.config, ...current }, changes);
  if (row.kind !== "webhook" && request.url !== row.config.url) requireKeyAgain(changes, "secret");
  const changed = {
    enabled: request.enabled,
    heldUntil: request.url === row.config.url ? row.heldUntil : 0,
    config: await sinkConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret: request.secret }, { row, secrets })),
    updatedAt: now(),
  };
  // First, so that no crash can leave a sink that nobody serves.
  await Promise.all([ctx.traffic.wakeCourier(row.id), ctx.traffic.scheduleChores()]);
  await ctx.transact([
    ctx.db.update(sinks).set(changed).where(eq(sinks.id, row.id)),
    audited(ctx, "sink.update", name, { fields: Object.keys(changes) }),
  ]);
  return sinkView(ctx, { ...row, ...changed });
}
