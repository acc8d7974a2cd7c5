import type { DriftQuery, DriftReport } from "../../api/drift.ts";
import type { Context } from "../../engine/context.ts";
import { findDrift as compareSides } from "../../engine/drift.ts";
import { withoutWithheld } from "../../engine/review/blind.ts";

/** The daily job finds drift too, so the work is one layer down. */
export async function findDrift(
  ctx: Context,
  ref: string,
  query?: DriftQuery,
): Promise<DriftReport> {
  return withoutWithheld(ctx, await compareSides(ctx, ref, query));
}
