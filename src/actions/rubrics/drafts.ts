import type { SavedDraft, VersionSummary } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { chooseVersion, findRubric, requireDraft } from "../../engine/refs.ts";
import { checkRubricAndEvaluator } from "../../engine/versions.ts";
import { parseRubric, rubricKey } from "../../rubric/parse.ts";
import { putDraft, summaryOf } from "../../store/rubrics.ts";
import { refuseWhileImporting } from "../../store/transfer/imports.ts";
import { changeStatus } from "./publish.ts";

/** Takes either form of a rubric. A draft may be unfinished, and is never published from here. */
export async function saveDraft(ctx: Context, input: unknown): Promise<SavedDraft> {
  await refuseWhileImporting(ctx);
  const parsed = parseRubric(input);
  const saved = await putDraft(ctx, { ...parsed, key: rubricKey(parsed) });
  const named = await findRubric(ctx, saved.rubricId);
  const { problems, warnings } = checkRubricAndEvaluator(input);
  const summary = summaryOf(named.rubric, await chooseVersion(ctx, named, saved.id));
  return { ...summary, problems, warnings };
}

export async function discardDraft(ctx: Context, ref: string): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  return changeStatus(ctx, named.rubric, requireDraft(named), { status: "Discarded" });
}
