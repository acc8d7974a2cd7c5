import type { Page, PageQuery } from "../../api/common.ts";
import type { VersionSummary } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { draftOf, findRubric } from "../../engine/refs.ts";
import { invalidCursor, toPage } from "../../store/paging.ts";
import { summaryOf } from "../../store/rubrics.ts";

export async function listVersions(
  ctx: Context,
  ref: string,
  { limit, cursor }: PageQuery,
): Promise<Page<VersionSummary>> {
  const named = await findRubric(ctx, ref);
  const draft = draftOf(named);
  const versions = [...(draft ? [draft] : []), ...named.versions.filter((one) => one !== draft)];
  const last = versions.findIndex(({ id }) => id === cursor);
  if (cursor && last < 0) throw invalidCursor();
  const rest = versions.slice(last + 1);
  return toPage(
    rest,
    limit,
    ({ id }) => id,
    (version) => summaryOf(named.rubric, version),
  );
}
