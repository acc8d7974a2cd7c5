import { eq } from "drizzle-orm";
import type { Rotation } from "../../api/integrations.ts";
import type { Sink } from "../../api/sinks.ts";
import { invalid } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { rotateSecrets } from "../../engine/traffic/configuration.ts";
import { secretProblems, sinkView } from "../../engine/traffic/sinks.ts";
import { audited } from "../../store/audit.ts";
import { requireSink } from "../../store/sinks.ts";
import { sinks } from "../../store/tables/traffic.ts";

/** Until the old secret ends, a webhook's messages are signed with both. */
export async function rotateSink(ctx: Context, name: string, rotation: Rotation): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const changed = { ...(await rotateSecrets(ctx, row, rotation)), updatedAt: now() };
  await ctx.transact([
    ctx.db.update(sinks).set(changed).where(eq(sinks.id, row.id)),
    audited(ctx, "sink.rotate", name, { graceHours: rotation.graceHours }),
  ]);
  return sinkView(ctx, { ...row, ...changed });
}
