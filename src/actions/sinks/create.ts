import type { Sink, SinkRequest } from "../../api/sinks.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { nameTaken, sealSecrets } from "../../engine/traffic/configuration.ts";
import { sinkConfig, sinkView } from "../../engine/traffic/sinks.ts";
import { SINK_KINDS } from "../../integrations/sinks/registry.ts";
import { audited } from "../../store/audit.ts";
import { sinks } from "../../store/tables/traffic.ts";

export async function createSink(ctx: Context, request: SinkRequest): Promise<Sink> {
  const { name, kind, enabled, secret } = request;
  const row = {
    ...{ id: newId(), name, kind, enabled },
    targetKey: SINK_KINDS[kind].targetKey ?? null,
    config: await sinkConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret })),
    ...{ heldUntil: 0, lastDeliveredAt: null, lastError: null, createdAt: now(), updatedAt: now() },
  };
  // First, so that no crash can leave a sink that nobody serves.
  await Promise.all([ctx.traffic.wakeCourier(row.id), ctx.traffic.scheduleChores()]);
  const [inserted] = await ctx.transact([
    ctx.db.insert(sinks).values(row).onConflictDoNothing(),
    audited(ctx, "sink.create", name, { kind }, { onlyIfChanged: true }),
  ]);
  if (!inserted?.meta.changes) throw nameTaken("sink", name);
  return sinkView(ctx, row);
}
