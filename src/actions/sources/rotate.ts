import { eq } from "drizzle-orm";
import type { Rotation } from "../../api/integrations.ts";
import type { Source } from "../../api/sources.ts";
import { invalid } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { rotateSecrets } from "../../engine/traffic/configuration.ts";
import { secretProblems, sourceView } from "../../engine/traffic/sources.ts";
import { audited } from "../../store/audit.ts";
import { requireSource } from "../../store/sources.ts";
import { sources } from "../../store/tables/traffic.ts";

export async function rotateSource(
  ctx: Context,
  name: string,
  rotation: Rotation,
): Promise<Source> {
  const row = await requireSource(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const changed = { ...(await rotateSecrets(ctx, row, rotation)), updatedAt: now() };
  await ctx.transact([
    ctx.db.update(sources).set(changed).where(eq(sources.id, row.id)),
    audited(ctx, "source.rotate", name, { graceHours: rotation.graceHours }),
  ]);
  return sourceView(ctx, { ...row, ...changed });
}
