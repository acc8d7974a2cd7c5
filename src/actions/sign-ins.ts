import type { SignInLink } from "../api/keys.ts";
import type { Caller } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { randomHex, sha256 } from "../core/hash.ts";
import { HOUR_MS } from "../core/periods.ts";
import type { Context } from "../engine/context.ts";
import { readSecret } from "../models/endpoint.ts";
import { insertToken, keyOfToken, spendToken, type TokenKind } from "../store/sessions.ts";
import { callerWithKey } from "./keys.ts";

const LIFETIME_MS = { session: 14 * 24 * HOUR_MS, link: HOUR_MS };

export interface Token {
  token: string;
  expiresAt: string;
}

export function startSignIn(ctx: Context): Promise<Token> {
  return issueToken(ctx, "session");
}

/** Whose session this is. Undefined when it has ended, or its key has been revoked. */
export async function resumeSignIn(ctx: Context, token: string): Promise<Caller | undefined> {
  const keyId = await keyOfToken(ctx, "session", await hashToken(ctx, token));
  return keyId === undefined ? undefined : callerWithKey(ctx, keyId);
}

export async function endSignIn(ctx: Context, token: string): Promise<void> {
  await spendToken(ctx, "session", await hashToken(ctx, token));
}

export async function createSignInLink(ctx: Context, origin: string): Promise<SignInLink> {
  const { token, expiresAt } = await issueToken(ctx, "link");
  return { url: `${origin}/sign-in?token=${token}`, expiresAt };
}

export async function redeemSignInLink(ctx: Context, token: string): Promise<Caller> {
  const keyId = await spendToken(ctx, "link", await hashToken(ctx, token));
  const caller = keyId && (await callerWithKey(ctx, keyId));
  if (caller) return caller;
  throw new AssayError(401, {
    code: "link_spent",
    message: "This sign-in link has been used, or has expired.",
    hint: "Sign in with a key, or get a new link from `assay sign-in`.",
  });
}

/** The admin key is part of the hash, so that replacing that key ends every session and link. */
function hashToken(ctx: Context, token: string): Promise<string> {
  return sha256(`${token} ${readSecret(ctx.secrets, "ASSAY_ADMIN_KEY")}`);
}

async function issueToken(ctx: Context, kind: TokenKind): Promise<Token> {
  const token = randomHex(32);
  const expiresAt = new Date(Date.now() + LIFETIME_MS[kind]).toISOString();
  const row = { hash: await hashToken(ctx, token), kind, callerId: ctx.caller.keyId, expiresAt };
  await insertToken(ctx, row);
  return { token, expiresAt };
}
