import type { RetentionPreview, RetentionRequest } from "../../api/erasures.ts";
import type { Context } from "../../engine/context.ts";
import { requireScopeOf } from "../../engine/erasure/retention.ts";
import { readRetention } from "../../store/erasure/erasures.ts";
import { previewByAge } from "../../store/erasure/reach.ts";

/** A dry run of the ages given, or else of those that are set. */
export async function previewRetention(
  ctx: Context,
  given: RetentionRequest,
): Promise<RetentionPreview> {
  const isGiven = (given.eraseAfterDays ?? given.removeAfterDays) !== null;
  return previewByAge(ctx, requireScopeOf(isGiven ? given : await readRetention(ctx)));
}
