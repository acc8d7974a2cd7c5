import type { Page, PageQuery } from "../api/common.ts";
import type {
  DiffQuery,
  DiffRequest,
  DraftQuery,
  PublishRequest,
  RubricSummary,
  RubricVersion,
  SavedDraft,
  ScoreRequest,
  VersionSummary,
} from "../api/rubrics.ts";
import { AssayError } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import {
  chooseVersion,
  draftOf,
  findRubric,
  highestNumbered,
  latestPublished,
  type NamedRubric,
  requireDraft,
} from "../engine/refs.ts";
import {
  checkRubricAndEvaluator,
  readRubric,
  requireValid,
  resolveVersion,
} from "../engine/versions.ts";
import { type Diff, diffRubrics } from "../rubric/diff.ts";
import { parseRubric, rubricKey } from "../rubric/parse.ts";
import type { Result } from "../rubric/result.ts";
import type { Rubric } from "../rubric/schema.ts";
import { score } from "../rubric/score.ts";
import { type Bump, higherBump, nextVersion, type VersionNumber } from "../rubric/version.ts";
import { invalidCursor, toPage } from "../store/paging.ts";
import {
  findVersion,
  numberOf,
  patchVersion,
  pinOf,
  putDraft,
  type RubricRow,
  rubricPage,
  rubricsCalled,
  type StatusChange,
  summaryOf,
  type VersionRow,
  versionBody,
  withVersions,
} from "../store/rubrics.ts";
import { refuseWhileImporting } from "../store/transfer/imports.ts";
import { requeueStranded } from "./tasks/queue.ts";

/** Takes either form of a rubric, and lists all that would stop it from being published. */
export { checkRubricAndEvaluator as validateDraft } from "../engine/versions.ts";

export async function getRubric(ctx: Context, ref: string): Promise<RubricVersion> {
  const named = await findRubric(ctx, ref);
  const version = await chooseVersion(ctx, named);
  const body = await versionBody(ctx, version.id);
  return { ...summaryOf(named.rubric, version), ...body, key: named.rubric.key };
}

export async function listRubrics(ctx: Context, query: PageQuery): Promise<Page<RubricSummary>> {
  const page = await rubricPage(ctx, query);
  const items = (await withVersions(ctx, page.items)).flatMap((named) => {
    const draft = draftOf(named);
    const shown = latestPublished(named) ?? draft ?? highestNumbered(named);
    // A rubric whose only draft was discarded has nothing to show.
    return shown ? { ...summaryOf(named.rubric, shown), hasDraft: draft !== undefined } : [];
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

export async function scoreAnswers(ctx: Context, request: ScoreRequest): Promise<Result> {
  const { body } = await resolveVersion(ctx, request.rubric);
  return score(body, request.answers, { passThreshold: request.passThreshold });
}

/** Takes either form of a rubric. A draft may be unfinished, and is never published from here. */
export async function saveDraft(
  ctx: Context,
  input: unknown,
  { replaces }: DraftQuery = {},
): Promise<SavedDraft> {
  await refuseWhileImporting(ctx);
  const parsed = parseRubric(input);
  const key = rubricKey(parsed);
  // With no draft open, the edit may still be older than a version that was published meanwhile.
  const newest = replaces !== undefined && (await newestVersionId(ctx, key));
  if (newest && newest !== replaces) throw draftChanged(key);
  const saved = await putDraft(ctx, { ...parsed, key }, replaces);
  if (!saved.isSaved) throw draftChanged(key);
  const named = await findRubric(ctx, saved.rubricId);
  const { problems, warnings } = checkRubricAndEvaluator(input);
  const summary = summaryOf(named.rubric, await chooseVersion(ctx, named, saved.id));
  return { ...summary, name: parsed.name, problems, warnings };
}

/** The open draft, or else the highest numbered version: what an edit begins from. */
export async function newestVersionId(ctx: Context, key: string): Promise<string | undefined> {
  const rows = (await rubricsCalled(ctx, key)).filter((row) => row.key === key);
  const [named] = await withVersions(ctx, rows);
  return named && (draftOf(named) ?? highestNumbered(named))?.id;
}

function draftChanged(key: string): AssayError {
  return new AssayError(409, {
    code: "draft_changed",
    message: `"${key}" has been changed since this edit began, so nothing was saved.`,
    hint: "Read it as it is now, and make the edit on that.",
  });
}

export async function discardDraft(ctx: Context, ref: string): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  return changeStatus(ctx, named.rubric, requireDraft(named), { status: "Discarded" });
}

export async function publishRubric(
  ctx: Context,
  ref: string,
  { bump: asked }: PublishRequest = {},
): Promise<VersionSummary> {
  const named = await findRubric(ctx, ref);
  const { rubric } = named;
  if (rubric.inline) {
    throw new AssayError(409, {
      code: "rubric_inline",
      message: "An inline rubric cannot be published.",
      hint: "Save it under a key with POST /v1/rubrics, and publish that.",
    });
  }
  const version = named.suffix ? await chooseVersion(ctx, named) : requireDraft(named);
  if (version.major !== null) return changeStatus(ctx, rubric, version, { status: "Published" });

  const body = await versionBody(ctx, version.id);
  requireValid(body, `The draft of "${rubric.key}"`);
  const base = highestNumbered(named);
  const bump = base ? await bumpFrom(ctx, named, base, body, asked) : "Major";
  const number = nextVersion(base as (VersionRow & VersionNumber) | undefined, bump);
  const published = await changeStatus(ctx, rubric, version, {
    status: "Published",
    ...number,
    bump,
    publishedAt: now(),
  });
  if (base)
    ctx.waitUntil(requeueStranded(ctx, { pin: pinOf(rubric, { ...version, ...number }), body }));
  return { ...published, name: body.name };
}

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
  return changeStatus(ctx, named.rubric, version, { status: "Retired" });
}

/** Changes a version's status. Of two requests to make the same change, both get the one result. */
async function changeStatus(
  ctx: Context,
  rubric: RubricRow,
  version: VersionRow,
  change: StatusChange,
): Promise<VersionSummary> {
  if (version.status === change.status) return summaryOf(rubric, version);
  // Naming a discarded draft by its id must not bring it back.
  if (version.status !== "Discarded") await patchVersion(ctx, rubric, version, change);
  const moved = await findVersion(ctx, version.id);
  if (moved?.status === change.status) return summaryOf(rubric, moved);
  throw new AssayError(409, {
    code: "draft_replaced",
    message: `That draft of "${rubric.key}" is no longer the open one.`,
    hint: "Look at the rubric as it is now, and try again.",
  });
}

async function bumpFrom(
  ctx: Context,
  { rubric }: NamedRubric,
  base: VersionRow,
  draft: Rubric,
  asked: Bump | undefined,
): Promise<Bump> {
  const before = await versionBody(ctx, base.id);
  const { bump } = diffRubrics(before, draft);
  const baseRef = `${rubric.key}@${numberOf(base)}`;
  const isRenamed = draft.name !== before.name;
  if (bump === "None" && !(isRenamed && asked)) {
    const otherwise =
      base.status === "Retired" ? `Publish ${baseRef} to bring it back.` : "Change it first.";
    throw new AssayError(409, {
      code: "nothing_to_publish",
      message: `The draft does not differ from ${baseRef}${isRenamed ? ", except in name" : ""}.`,
      hint: isRenamed ? "To publish the name alone, ask for a Patch bump." : otherwise,
    });
  }
  if (asked && higherBump(asked, bump) !== asked) {
    throw new AssayError(400, {
      code: "bump_too_low",
      message: `The changes since ${baseRef} need a ${bump} bump, and ${asked} is lower.`,
      hint: `\`assay rubric diff ${rubric.key}\` shows which changes need it.`,
    });
  }
  return asked ?? bump;
}
