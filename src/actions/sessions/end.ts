import type { Context } from "../../engine/context.ts";
import { isLiveToken } from "../../engine/sessions.ts";
import { sessions } from "../../store/tables/sessions.ts";

export async function endSession(ctx: Context, token: string): Promise<void> {
  await ctx.db.delete(sessions).where(await isLiveToken(ctx, "session", token));
}
