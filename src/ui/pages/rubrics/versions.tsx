import type { FC } from "hono/jsx";
import { discardDraft } from "../../../actions/rubrics/drafts.ts";
import { retireRubric } from "../../../actions/rubrics/publish.ts";
import { diffVersions, listVersions } from "../../../actions/rubrics/rubrics.ts";
import { PageQuery } from "../../../api/common.ts";
import { DiffQuery, type VersionSummary } from "../../../api/rubrics.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import { BUMP_MEANINGS, BumpBadge, Changes } from "../../components/changes.tsx";
import { Time } from "../../components/facts.tsx";
import { ButtonLink, type Option, Post, Select } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Pager, Table } from "../../components/table.tsx";
import { at, withQuery } from "../../links.ts";
import { page, queryOf } from "../../page.ts";
import { goTo } from "../../respond.tsx";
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

export const versionPages = [
  page.get("/rubrics/{key}/versions", ["read"], async ({ ctx, params: { key }, url, http }) => {
    const { items, nextCursor } = await listVersions(ctx, key, queryOf(http, PageQuery));
    const changes = ({ version, versionId }: VersionSummary) =>
      version !== "1.0.0" &&
      items.length > 1 && (
        <a href={withQuery(at`/rubrics/${key}/diff`, { to: version ?? versionId })}>Changes</a>
      );
    const table = (
      <Table
        label="Versions"
        rows={items}
        columns={[
          {
            head: "Version",
            cell: (one) => (
              <a class="main" href={withQuery(at`/rubrics/${key}`, { version: one.versionId })}>
                {versionName(one)}
              </a>
            ),
          },
          { head: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
          { head: "Bump", class: "wide", cell: ({ bump }) => bump },
          { head: "Diff", class: "fill", cell: changes },
          {
            head: "When",
            class: "wide number",
            cell: ({ publishedAt, createdAt }) => <Time at={publishedAt ?? createdAt} />,
          },
          may(ctx.caller, "admin") && {
            head: "",
            class: "number",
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
];
