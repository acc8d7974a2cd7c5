import type { Page, PageQuery } from "../../api/common.ts";
import type {
  DiffQuery,
  DiffRequest,
  RubricCheck,
  RubricSummary,
  RubricVersion,
  ScoreRequest,
  VersionSummary,
} from "../../api/rubrics.ts";
import type { Context } from "../../engine/context.ts";
import {
  chooseVersion,
  draftOf,
  findRubric,
  highestNumbered,
  latestPublished,
} from "../../engine/refs.ts";
import { checkRubricAndEvaluator, readRubric, resolveVersion } from "../../engine/versions.ts";
import { type Diff, diffRubrics } from "../../rubric/diff.ts";
import type { Result } from "../../rubric/result.ts";
import { score } from "../../rubric/score.ts";
import { invalidCursor, toPage } from "../../store/paging.ts";
import { rubricPage, summaryOf, versionBody, versionsOf } from "../../store/rubrics.ts";

export async function getRubric(ctx: Context, ref: string): Promise<RubricVersion> {
  const named = await findRubric(ctx, ref);
  const version = await chooseVersion(ctx, named);
  const body = await versionBody(ctx, version.id);
  return { ...summaryOf(named.rubric, version), ...body, key: named.rubric.key };
}

export async function listRubrics(ctx: Context, query: PageQuery): Promise<Page<RubricSummary>> {
  const page = await rubricPage(ctx, query);
  const ids = page.items.map(({ id }) => id);
  const byRubric = Map.groupBy(await versionsOf(ctx, ids), ({ rubricId }) => rubricId);
  const items = page.items.flatMap((rubric) => {
    const named = { rubric, versions: byRubric.get(rubric.id) ?? [] };
    const draft = draftOf(named);
    const shown = latestPublished(named) ?? draft ?? highestNumbered(named);
    // A rubric whose only draft was discarded has nothing to show.
    return shown ? { ...summaryOf(rubric, shown), hasDraft: draft !== undefined } : [];
  });
  return { ...page, items };
}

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

/** Takes either form of a rubric, and lists all that would stop it from being published. */
export function validateDraft(rubric: unknown): RubricCheck {
  return checkRubricAndEvaluator(rubric);
}

export async function scoreAnswers(ctx: Context, request: ScoreRequest): Promise<Result> {
  const { body } = await resolveVersion(ctx, request.rubric);
  return score(body, request.answers, { passThreshold: request.passThreshold });
}
