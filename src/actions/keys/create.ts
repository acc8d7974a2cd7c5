import type { KeyRequest, NewApiKey } from "../../api/keys.ts";
import { callerOf } from "../../core/caller.ts";
import { randomHex, sha256 } from "../../core/hash.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireKey } from "../../store/keys.ts";
import { apiKeys } from "../../store/tables/library.ts";

const PREFIX_LENGTH = 12;

export async function createKey(ctx: Context, request: KeyRequest): Promise<NewApiKey> {
  const key = `assay_${randomHex(32)}`;
  const prefix = key.slice(0, PREFIX_LENGTH);
  const { replaces, ...settings } = request;
  const replaced = replaces === undefined ? undefined : await requireKey(ctx, replaces);
  const made = {
    id: newId(),
    ...settings,
    actsAs: replaced ? callerOf(replaced).id : null,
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
