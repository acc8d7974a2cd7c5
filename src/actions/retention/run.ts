import { sql } from "drizzle-orm";
import type { Erasure } from "../../api/erasures.ts";
import type { Context } from "../../engine/context.ts";
import { openRetention, requireScopeOf } from "../../engine/erasure/retention.ts";
import { awaitErasure } from "../../engine/erasure/work.ts";
import { readRetention } from "../../store/erasure/erasures.ts";

export async function runRetention(ctx: Context): Promise<Erasure> {
  const scope = requireScopeOf(await readRetention(ctx));
  // Whoever asks for retention now does not want the day's wait that follows an upgrade.
  await ctx.db.run(sql`UPDATE erasures SET due_at = 0
    WHERE due_at IS NOT NULL AND scope ->> 'kind' = 'leftovers'`);
  return awaitErasure(ctx, await openRetention(ctx, scope));
}
