import type { Page, PageQuery } from "../api/common.ts";
import { ApiKey, type KeyRequest, type NewApiKey } from "../api/keys.ts";
import { ADMIN, type Caller, callerOf } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { randomHex, sha256 } from "../core/hash.ts";
import { newId, now } from "../core/ids.ts";
import { adviceForKey } from "../core/set-up-advice.ts";
import { numberFrom } from "../core/values.ts";
import type { Context } from "../engine/context.ts";
import { requireLibrary } from "../engine/library.ts";
import { readSecret } from "../models/endpoint.ts";
import {
  findKey,
  insertKey,
  type KeyRow,
  keyPage,
  markKeyRevoked,
  requireKey,
} from "../store/keys.ts";
import { mapPage } from "../store/paging.ts";

export { auditPage as listAuditTrail } from "../store/audit.ts";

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

/** Whose key this is. Only hashes are compared, so timing tells nothing of a key. */
export async function authenticate(ctx: Context, key: string | undefined): Promise<Caller> {
  const adminKey = readSecret(ctx.secrets, "ASSAY_ADMIN_KEY");
  if (!adminKey) {
    throw new AssayError(503, {
      code: "admin_key_missing",
      message: "ASSAY_ADMIN_KEY is not set, so every request is refused.",
      hint: adviceForKey("ASSAY_ADMIN_KEY"),
    });
  }
  if (!key) refuse("key_missing", "This needs an API key.");
  const hash = await sha256(key.trim());
  await requireLibrary(ctx);
  if (hash === (await sha256(adminKey))) return ADMIN;
  const row = await findKey(ctx, "hash", hash);
  if (!row) refuse("key_unknown", "This API key is not known here.");
  if (row.revokedAt) refuse("key_revoked", "This API key has been revoked.");
  await meterRequest(ctx, row);
  return callerOf(row);
}

/**
 * For a browser session, whose pages count against the key's rate limit. Undefined once revoked.
 */
export async function callerWithKey(ctx: Context, keyId: string): Promise<Caller | undefined> {
  await requireLibrary(ctx);
  if (keyId === ADMIN.id) return ADMIN;
  const key = await findKey(ctx, "id", keyId);
  if (!key || key.revokedAt) return undefined;
  await meterRequest(ctx, key);
  return callerOf(key);
}

/** Counts a request against its key's own limit, or else ASSAY_RATE_LIMIT. Both may be unset. */
async function meterRequest(ctx: Context, key: KeyRow): Promise<void> {
  const limit = key.requestsPerMinute ?? numberFrom(ctx.secrets.ASSAY_RATE_LIMIT) ?? 0;
  const waitMs = limit > 0 ? await ctx.meter(key.id, limit) : 0;
  if (waitMs === 0) return;
  const retryAfterSeconds = Math.ceil(waitMs / 1000);
  throw new AssayError(429, {
    code: "rate_limited",
    message: `This key is over its limit of ${limit} requests a minute.`,
    hint: `Try again in ${retryAfterSeconds} s. A batch counts as one request.`,
    retryAfterSeconds,
  });
}

function refuse(code: string, message: string): never {
  throw new AssayError(401, { code, message, hint: "Send `Authorization: Bearer KEY`." });
}
