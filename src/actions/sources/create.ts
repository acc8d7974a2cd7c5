import type { Source, SourceRequest } from "../../api/sources.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { nameTaken, sealSecrets } from "../../engine/traffic/configuration.ts";
import { sourceConfig, sourceView } from "../../engine/traffic/sources.ts";
import { audited } from "../../store/audit.ts";
import { sources } from "../../store/tables/traffic.ts";

export async function createSource(ctx: Context, request: SourceRequest): Promise<Source> {
  const { name, kind, secret, apiKey } = request;
  const row = {
    ...{ id: newId(), name, kind },
    config: await sourceConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret, apiKey })),
    ...{ createdAt: now(), updatedAt: now() },
  };
  const [inserted] = await ctx.transact([
    ctx.db.insert(sources).values(row).onConflictDoNothing(),
    audited(ctx, "source.create", name, { kind }, { onlyIfChanged: true }),
  ]);
  if (!inserted?.meta.changes) throw nameTaken("source", name);
  return sourceView(ctx, row);
}
