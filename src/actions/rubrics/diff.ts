import type { DiffQuery, DiffRequest, VersionSummary } from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import { chooseVersion, draftOf, findRubric, highestNumbered } from "../../engine/refs.ts";
import { readRubric } from "../../engine/versions.ts";
import { type Diff, diffRubrics } from "../../rubric/diff.ts";
import { summaryOf, versionBody } from "../../store/rubrics.ts";

export async function diffAny(ctx: Context, { base, draft }: DiffRequest): Promise<Diff> {
  return diffRubrics(await readRubric(ctx, base), await readRubric(ctx, draft));
}

/** A first version has nothing before it, and is compared with itself. */
export async function diffVersions(
  ctx: Context,
  ref: string,
  query: DiffQuery,
): Promise<Diff & { from: VersionSummary; to: VersionSummary }> {
  const named = await findRubric(ctx, ref);
  const newest = draftOf(named) ?? highestNumbered(named);
  const to = await chooseVersion(ctx, named, query.to ?? named.suffix ?? newest?.id);
  const older =
    to.major === null
      ? named.versions
      : named.versions.slice(named.versions.findIndex(({ id }) => id === to.id) + 1);
  const from = query.from
    ? await chooseVersion(ctx, named, query.from)
    : (older.find(({ major }) => major !== null) ?? to);
  return {
    ...diffRubrics(await versionBody(ctx, from.id), await versionBody(ctx, to.id)),
    from: summaryOf(named.rubric, from),
    to: summaryOf(named.rubric, to),
  };
}
