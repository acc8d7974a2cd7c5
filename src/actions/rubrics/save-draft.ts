import type { SavedDraft } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { storeDraft } from "../../engine/drafts.ts";

/** Takes either form of a rubric. A draft may be unfinished, and is never published from here. */
export function saveDraft(ctx: Context, rubric: unknown): Promise<SavedDraft> {
  return storeDraft(ctx, rubric);
}
