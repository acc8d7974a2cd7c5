import type { Page, PageQuery } from "../api/common.ts";
import { ApiKey, type KeyRequest, type NewApiKey } from "../api/keys.ts";
import { callerOf } from "../core/caller.ts";
import { randomHex, sha256 } from "../core/hash.ts";
import { newId, now } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import { insertKey, keyPage, markKeyRevoked, requireKey } from "../store/keys.ts";
import { mapPage } from "../store/paging.ts";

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
  await insertKey(ctx, { ...made, hash: await sha256(key) }, request);
  return { ...made, key };
}

export async function listKeys(ctx: Context, query: PageQuery): Promise<Page<ApiKey>> {
  return mapPage(await keyPage(ctx, query), (row) => ApiKey.parse(row));
}

export async function revokeKey(ctx: Context, id: string): Promise<ApiKey> {
  const row = await requireKey(ctx, id);
  return ApiKey.parse(row.revokedAt ? row : await markKeyRevoked(ctx, row));
}
