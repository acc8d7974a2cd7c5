import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import { ADMIN, type Caller, callerOf } from "../core/caller.ts";
import { randomHex, sha256 } from "../core/hash.ts";
import { now } from "../core/ids.ts";
import { readSecret } from "../models/endpoint.ts";
import { apiKeys } from "../store/tables/library.ts";
import { sessions } from "../store/tables/sessions.ts";
import type { Context } from "./context.ts";
import { requireLibrary } from "./library.ts";
import { meterRequest } from "./rate-limit.ts";

const HOUR_MS = 3_600_000;
const LIFETIME_MS = { session: 14 * 24 * HOUR_MS, link: HOUR_MS };
type Kind = keyof typeof LIFETIME_MS;

export interface Token {
  token: string;
  expiresAt: string;
}

/** The admin key is part of the hash, so that replacing it ends every session and link. */
function hashToken(ctx: Context, token: string): Promise<string> {
  return sha256(`${token} ${readSecret(ctx.secrets, "ASSAY_ADMIN_KEY")}`);
}

export async function issueToken(ctx: Context, kind: Kind): Promise<Token> {
  const token = randomHex(32);
  const expiresAt = new Date(Date.now() + LIFETIME_MS[kind]).toISOString();
  const row = { hash: await hashToken(ctx, token), kind, callerId: ctx.caller.keyId, expiresAt };
  await ctx.transact([
    ctx.db.delete(sessions).where(lte(sessions.expiresAt, now())),
    ctx.db.insert(sessions).values(row),
  ]);
  return { token, expiresAt };
}

export async function isLiveToken(
  ctx: Context,
  kind: Kind,
  token: string,
): Promise<SQL | undefined> {
  const hash = await hashToken(ctx, token);
  return and(eq(sessions.hash, hash), eq(sessions.kind, kind), gt(sessions.expiresAt, now()));
}

/** Undefined once the key has been revoked. A page counts against its rate limit, as a route does. */
export async function holderOf(ctx: Context, callerId: string): Promise<Caller | undefined> {
  await requireLibrary(ctx);
  if (callerId === ADMIN.id) return ADMIN;
  const key = await ctx.cached(`holder ${callerId}`, () =>
    ctx.db.select().from(apiKeys).where(eq(apiKeys.id, callerId)).get(),
  );
  if (!key || key.revokedAt) return undefined;
  await meterRequest(ctx, key);
  return callerOf(key);
}
