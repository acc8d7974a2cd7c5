import type { VersionSummary } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric, requireDraft } from "../../engine/refs.ts";
import { moveVersion } from "../../engine/version-status.ts";

export async function discardDraft(ctx: Context, ref: string): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  return moveVersion(ctx, named.rubric, requireDraft(named), { status: "Discarded" });
}
