import { eq } from "drizzle-orm";
import { ApiKey } from "../../api/keys.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireKey } from "../../store/keys.ts";
import { apiKeys } from "../../store/tables/library.ts";

export async function revokeKey(ctx: Context, id: string): Promise<ApiKey> {
  const row = await requireKey(ctx, id);
  const revokedAt = row.revokedAt ?? now();
  if (!row.revokedAt) {
    await ctx.transact([
      ctx.db.update(apiKeys).set({ revokedAt }).where(eq(apiKeys.id, id)),
      audited(ctx, "key.revoke", id, { name: row.name }),
    ]);
  }
  return ApiKey.parse({ ...row, revokedAt });
}
