import type { VersionSummary } from "../../api/rubrics.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { chooseVersion, findRubric } from "../../engine/refs.ts";
import { moveVersion } from "../../engine/version-status.ts";

export async function retireRubric(ctx: Context, ref: string): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  const version = await chooseVersion(ctx, named);
  if (version.major === null) {
    throw new AssayError(409, {
      code: "rubric_not_published",
      message: "Only a published version can be retired, and this is a draft.",
      hint: "Discard a draft with DELETE /v1/rubrics/{ref}/draft.",
    });
  }
  return moveVersion(ctx, named.rubric, version, { status: "Retired" });
}
