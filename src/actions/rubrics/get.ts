import type { RubricVersion } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { chooseVersion, findRubric } from "../../engine/refs.ts";
import { summaryOf, versionBody } from "../../store/rubrics.ts";

export async function getRubric(ctx: Context, ref: string): Promise<RubricVersion> {
  const named = await findRubric(ctx, ref);
  const version = await chooseVersion(ctx, named);
  const body = await versionBody(ctx, version.id);
  return { ...summaryOf(named.rubric, version), ...body, key: named.rubric.key };
}
