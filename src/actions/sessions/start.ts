import type { Context } from "../../engine/context.ts";
import { issueToken, type Token } from "../../engine/sessions.ts";

export function startSession(ctx: Context): Promise<Token> {
  return issueToken(ctx, "session");
}
