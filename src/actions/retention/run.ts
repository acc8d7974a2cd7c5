import type { Erasure } from "../../api/erasures.ts";
import type { Context } from "../../engine/context.ts";
import { openRetention, readRetention, requireScopeOf } from "../../engine/erasure/retention.ts";
import { awaitErasure } from "../../engine/erasure/work.ts";

export async function runRetention(ctx: Context): Promise<Erasure> {
  const scope = requireScopeOf(await readRetention(ctx));
  return awaitErasure(ctx, await openRetention(ctx, scope));
}
