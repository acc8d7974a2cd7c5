import type { PublishRequest, VersionSummary } from "../../api/rubrics.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import {
  chooseVersion,
  findRubric,
  highestNumbered,
  type NamedRubric,
  requireDraft,
} from "../../engine/refs.ts";
import { requireValid } from "../../engine/versions.ts";
import { diffRubrics } from "../../rubric/diff.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { type Bump, higherBump, nextVersion, type VersionNumber } from "../../rubric/version.ts";
import {
  findVersion,
  numberOf,
  patchVersion,
  pinOf,
  type RubricRow,
  type StatusChange,
  summaryOf,
  type VersionRow,
  versionBody,
} from "../../store/rubrics.ts";
import { requeueStranded } from "../tasks/queue.ts";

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
  return published;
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
export async function changeStatus(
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
  const { bump } = diffRubrics(await versionBody(ctx, base.id), draft);
  const baseRef = `${rubric.key}@${numberOf(base)}`;
  if (bump === "None") {
    throw new AssayError(409, {
      code: "nothing_to_publish",
      message: `The draft does not differ from ${baseRef}.`,
      hint: base.status === "Retired" ? `Publish ${baseRef} to bring it back.` : "Change it first.",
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
