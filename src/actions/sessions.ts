import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import type { SignInLink } from "../api/sessions.ts";
import { ADMIN, type Caller, callerOf } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { randomHex, sha256 } from "../core/hash.ts";
import { now } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import { requireLibrary } from "../engine/library.ts";
import { readSecret } from "../models/endpoint.ts";
import { db, transact } from "../store/connection.ts";
import { apiKeys } from "../store/tables/library.ts";
import { sessions } from "../store/tables/sessions.ts";
import { meterRequest } from "./keys.ts";

export function startSession(ctx: Context): Promise<Token> {
  return issueToken(ctx, "session");
}

/** Whose session this is. Undefined when it has ended, or its key has been revoked. */
export async function resumeSession(ctx: Context, token: string): Promise<Caller | undefined> {
  const isLive = await isLiveToken(ctx, "session", token);
  const row = await db(ctx).select().from(sessions).where(isLive).get();
  return row && holderOf(ctx, row.callerId);
}

export async function endSession(ctx: Context, token: string): Promise<void> {
  await db(ctx)
    .delete(sessions)
    .where(await isLiveToken(ctx, "session", token));
}

export async function createSignInLink(ctx: Context, origin: string): Promise<SignInLink> {
  const { token, expiresAt } = await issueToken(ctx, "link");
  return { url: `${origin}/sign-in?token=${token}`, expiresAt };
}

/** Deleting is the check, so of two uses at once only one succeeds. */
export async function redeemSignInLink(ctx: Context, token: string): Promise<Caller> {
  const isLive = await isLiveToken(ctx, "link", token);
  const [row] = await db(ctx).delete(sessions).where(isLive).returning();
  const caller = row && (await holderOf(ctx, row.callerId));
  if (caller) return caller;
  throw new AssayError(401, {
    code: "link_spent",
    message: "This sign-in link has been used, or has expired.",
    hint: "Sign in with a key, or get a new link from `assay sign-in`.",
  });
}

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
  await transact(ctx, [
    db(ctx).delete(sessions).where(lte(sessions.expiresAt, now())),
    db(ctx).insert(sessions).values(row),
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
    db(ctx).select().from(apiKeys).where(eq(apiKeys.id, callerId)).get(),
  );
  if (!key || key.revokedAt) return undefined;
  await meterRequest(ctx, key);
  return callerOf(key);
}
