import type { PromptRevision } from "../../api/prompts.ts";
import type { Context } from "../../engine/context.ts";
import { resolvePrompt } from "../../engine/prompts.ts";

/** `ref` is a name, or name@revision. */
export function getPrompt(
  ctx: Context,
  kind: PromptRevision["kind"],
  ref: string,
): Promise<PromptRevision> {
  return resolvePrompt(ctx, kind, ref);
}
