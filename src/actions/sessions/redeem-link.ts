import type { Caller } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { holderOf, isLiveToken } from "../../engine/sessions.ts";
import { sessions } from "../../store/tables/sessions.ts";

/** Deleting is the check, so of two uses at once only one succeeds. */
export async function redeemSignInLink(ctx: Context, token: string): Promise<Caller> {
  const isLive = await isLiveToken(ctx, "link", token);
  const [row] = await ctx.db.delete(sessions).where(isLive).returning();
  const caller = row && (await holderOf(ctx, row.callerId));
  if (caller) return caller;
  throw new AssayError(401, {
    code: "link_spent",
    message: "This sign-in link has been used, or has expired.",
    hint: "Sign in with a key, or get a new link from `assay sign-in`.",
  });
}
