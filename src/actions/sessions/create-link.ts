import type { SignInLink } from "../../api/sessions.ts";
import type { Context } from "../../engine/context.ts";
import { issueToken } from "../../engine/sessions.ts";

export async function createSignInLink(ctx: Context, origin: string): Promise<SignInLink> {
  const { token, expiresAt } = await issueToken(ctx, "link");
  return { url: `${origin}/sign-in?token=${token}`, expiresAt };
}
