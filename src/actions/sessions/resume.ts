import type { Caller } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { holderOf, isLiveToken } from "../../engine/sessions.ts";
import { sessions } from "../../store/tables/sessions.ts";

/** Whose session this is. Undefined when it has ended, or its key has been revoked. */
export async function resumeSession(ctx: Context, token: string): Promise<Caller | undefined> {
  const isLive = await isLiveToken(ctx, "session", token);
  const row = await ctx.db.select().from(sessions).where(isLive).get();
  return row && holderOf(ctx, row.callerId);
}
