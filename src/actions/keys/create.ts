import type { KeyRequest, NewApiKey } from "../../api/keys.ts";
import { randomHex, sha256 } from "../../core/hash.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { apiKeys } from "../../store/tables/library.ts";

const PREFIX_LENGTH = 12;

export async function createKey(ctx: Context, request: KeyRequest): Promise<NewApiKey> {
  const key = `assay_${randomHex(32)}`;
  const prefix = key.slice(0, PREFIX_LENGTH);
  const made = {
    id: newId(),
    ...request,
    requestsPerMinute: request.requestsPerMinute ?? null,
    prefix,
    createdAt: now(),
    revokedAt: null,
  };
  await ctx.transact([
    ctx.db.insert(apiKeys).values({ ...made, hash: await sha256(key) }),
    audited(ctx, "key.create", made.id, request),
  ]);
  return { ...made, key };
}
