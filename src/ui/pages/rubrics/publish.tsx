import type { FC } from "hono/jsx";
import { publishRubric } from "../../../actions/rubrics/publish.ts";
import { diffVersions, getRubric } from "../../../actions/rubrics/rubrics.ts";
import { PublishRequest } from "../../../api/rubrics.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { checkRubric } from "../../../rubric/parse.ts";
import { Bump, higherBump, nextVersion } from "../../../rubric/version.ts";
import { BUMP_MEANINGS, Changes } from "../../components/changes.tsx";
import { ButtonLink, Outlet, Submit } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { at, withQuery } from "../../links.ts";
import { page } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { Findings } from "../editor/check.tsx";
import { bodyOf } from "../editor/draft.ts";

/** The computed bump and those above it, each with the number that it would give. */
const Bumps: FC<{ base: string; least: Bump }> = ({ base, least }) => {
  const [major = 0, minor = 0, patch = 0] = base.split(".").map(Number);
  const allowed = Bump.options.filter((bump) => higherBump(bump, least) === bump);
  return (
    <fieldset class="options">
      <legend>Publish as</legend>
      {allowed.map((bump) => (
        <label class="option">
          <input type="radio" name="bump" value={bump} checked={bump === least} />
          <strong>{Object.values(nextVersion({ major, minor, patch }, bump)).join(".")}</strong>
          <span>
            {bump}. {BUMP_MEANINGS[bump]}
          </span>
        </label>
      ))}
    </fieldset>
  );
};

export const publishPages = [
  page.get("/rubrics/{key}/publish", ["admin"], async ({ ctx, params: { key } }) => {
    const draft = await getRubric(ctx, `${key}@draft`);
    const diff = await diffVersions(ctx, key, { to: draft.versionId });
    const check = checkRubric(bodyOf(draft));
    const base = diff.from.version;
    const isUnchanged = base !== null && diff.bump === "None";
    const canPublish = check.valid && !isUnchanged;
    const title = `Publish ${draft.name}?`;
    // The form names this draft's id, so that a draft saved meanwhile is never published unseen.
    const target = at`/rubrics/${key}/versions/${draft.versionId}/publish`;
    const body = (
      <form class="medium stack" method="post" action={target}>
        <Heading
          title={title}
          lead="Publishing freezes this version, and new evaluations use it from then on."
          under={[draft.name, at`/rubrics/${key}`]}
        />
        <Findings check={check} />
        {isUnchanged && <Notice tone="info">The draft does not differ from {base}.</Notice>}
        {base && !isUnchanged && (
          <Card title={`Changes since ${base}`}>
            <Changes diff={diff} from={base} to="Draft" />
          </Card>
        )}
        {!base && (
          <Card title="Version 1.0.0">
            <RubricTree rubric={draft} />
          </Card>
        )}
        {base && canPublish && <Bumps base={base} least={diff.bump} />}
        <Outlet />
        <div class="row">
          {canPublish && <Submit>Publish</Submit>}
          <ButtonLink to={withQuery("/editor", { rubric: key })}>Keep editing</ButtonLink>
        </div>
      </form>
    );
    return { title, body };
  }),
  page.post(
    "/rubrics/{key}/versions/{version}/publish",
    ["admin"],
    async ({ ctx, params: { key, version }, form, http }) => {
      const request = parseOrRefuse(PublishRequest, { bump: form.optional("bump") }, "The form");
      await publishRubric(ctx, `${key}@${version}`, request);
      return goTo(http, at`/rubrics/${key}`, "published");
    },
  ),
];
