import { eq } from "drizzle-orm";
import { ApiKey } from "../../api/keys.ts";
import { notFound } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { apiKeys } from "../../store/tables/library.ts";

export async function revokeKey(ctx: Context, id: string): Promise<ApiKey> {
  const row = await ctx.db.select().from(apiKeys).where(eq(apiKeys.id, id)).get();
  // What was given may be the key itself, so it is not repeated in full.
  if (!row) throw notFound("key", id.slice(0, 36), "Give its id, which `assay keys list` shows.");
  const revokedAt = row.revokedAt ?? now();
  if (!row.revokedAt) {
    await ctx.transact([
      ctx.db.update(apiKeys).set({ revokedAt }).where(eq(apiKeys.id, id)),
      audited(ctx, "key.revoke", id, { name: row.name }),
    ]);
  }
  return ApiKey.parse({ ...row, revokedAt });
}
