import type { FC } from "hono/jsx";
import {
  diffVersions,
  discardDraft,
  getRubric,
  listVersions,
  publishRubric,
  retireRubric,
} from "../../../actions/rubrics.ts";
import { PageQuery } from "../../../api/common.ts";
import { DiffQuery, PublishRequest, type VersionSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { checkRubric } from "../../../rubric/parse.ts";
import { Bump, higherBump, nextVersion } from "../../../rubric/version.ts";
import { BUMP_MEANINGS, BumpBadge, Changes } from "../../components/changes.tsx";
import { ButtonLink, type Option, Outlet, Post, Select, Submit } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { RubricTree } from "../../components/rubric-tree.tsx";
import { Pager, Table, timeColumn } from "../../components/table.tsx";
import { at, goTo, page, queryOf, withQuery } from "../../page.tsx";
import { Findings } from "../editor/check.tsx";
import { bodyOf } from "../editor/draft.ts";
import { openRubric, rubricView, StatusBadge, versionName } from "./frame.tsx";

const Moves: FC<{ of: VersionSummary }> = ({ of: { key, status, version, versionId } }) => {
  const move = (verb: string): string => at`/rubrics/${key}/versions/${versionId}/${verb}`;
  if (status === "Retired") return <Post to={move("publish")}>Publish again</Post>;
  if (status === "Published") {
    return (
      <Post to={move("retire")} confirm={`Retire ${version}? It can be published again.`}>
        Retire
      </Post>
    );
  }
  return (
    <>
      <ButtonLink to={at`/rubrics/${key}/publish`}>Publish…</ButtonLink>{" "}
      <Post to={at`/rubrics/${key}/discard`} confirm="Discard the draft?">
        Discard
      </Post>
    </>
  );
};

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

export const versionPages = [
  page.get("/rubrics/{key}/versions", ["read"], async ({ ctx, params: { key }, url, http }) => {
    const { items, nextCursor } = await listVersions(ctx, key, queryOf(http, PageQuery));
    const changes = ({ version, versionId }: VersionSummary) =>
      version !== "1.0.0" &&
      items.length > 1 && (
        <a href={withQuery(at`/rubrics/${key}/diff`, { to: version ?? versionId })}>Changes</a>
      );
    const table = (
      <Table<VersionSummary>
        label="Versions"
        rows={items}
        columns={[
          {
            head: "Version",
            cell: (one) => (
              <>
                <a class="main" href={withQuery(at`/rubrics/${key}`, { version: one.versionId })}>
                  {versionName(one)}
                </a>{" "}
                {one.version && <StatusBadge status={one.status} />}
              </>
            ),
          },
          { head: "Bump", class: "wide", cell: ({ bump }) => bump },
          { head: "Diff", cell: changes },
          timeColumn("When", ({ publishedAt, createdAt }) => publishedAt ?? createdAt),
          may(ctx.caller, "admin") && {
            head: "",
            class: "wrap moves",
            cell: (one) => <Moves of={one} />,
          },
        ]}
      />
    );
    return rubricView(ctx, await openRubric(ctx, key), "Versions", [
      <Card>{table}</Card>,
      <Pager url={url} next={nextCursor} />,
    ]);
  }),
  page.get("/rubrics/{key}/diff", ["read"], async ({ ctx, params: { key }, http }) => {
    const diff = await diffVersions(ctx, key, queryOf(http, DiffQuery));
    const { items } = await listVersions(ctx, key, { limit: LIMITS.pageSize });
    const options = items.map((one): Option => [one.version ?? "draft", versionName(one)]);
    const [from, to] = [versionName(diff.from), versionName(diff.to)];
    return rubricView(
      ctx,
      await openRubric(ctx, key),
      "Versions",
      <>
        <form class="fields snug">
          <Select label="From" name="from" options={options} value={from.toLowerCase()} />
          <Select label="To" name="to" options={options} value={to.toLowerCase()} />
          <button type="submit">Compare</button>
        </form>
        <Card title={`${from} to ${to}`} aside={<BumpBadge bump={diff.bump} />}>
          <p class="muted">{BUMP_MEANINGS[diff.bump]}</p>
          <Changes diff={diff} from={from} to={to} />
        </Card>
      </>,
    );
  }),
  page.post(
    "/rubrics/{key}/versions/{version}/retire",
    ["admin"],
    async ({ ctx, params: { key, version }, http }) => {
      await retireRubric(ctx, `${key}@${version}`);
      return goTo(http, at`/rubrics/${key}/versions`, "retired");
    },
  ),
  page.post("/rubrics/{key}/discard", ["admin"], async ({ ctx, params: { key }, http }) => {
    await discardDraft(ctx, key);
    return goTo(http, "/rubrics", "discarded");
  }),
  page.get("/rubrics/{key}/publish", ["admin"], async ({ ctx, params: { key } }) => {
    const draft = await getRubric(ctx, `${key}@draft`);
    const diff = await diffVersions(ctx, key, { to: draft.versionId });
    const check = checkRubric(bodyOf(draft));
    const base = diff.from.version;
    const isRenamed = base !== null && draft.name !== diff.from.name;
    const isUnchanged = base !== null && diff.bump === "None" && !isRenamed;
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
        {isRenamed && (
          <Notice tone="info">{`It will no longer be called ${diff.from.name}.`}</Notice>
        )}
        {base && diff.bump !== "None" && (
          <Card title={`Changes since ${base}`}>
            <Changes diff={diff} from={base} to="Draft" />
          </Card>
        )}
        {!base && (
          <Card title="Version 1.0.0">
            <RubricTree rubric={draft} />
          </Card>
        )}
        {base && canPublish && <Bumps base={base} least={higherBump(diff.bump, "Patch")} />}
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
