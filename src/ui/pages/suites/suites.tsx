import type { FC } from "hono/jsx";
import { createRun } from "../../../actions/runs/runs.ts";
import {
  deleteSuite,
  deleteTest,
  getSuite,
  listCases,
  listSuites,
  type StoredCase,
} from "../../../actions/suites/suites.ts";
import { PageQuery } from "../../../api/common.ts";
import { RunRequest } from "../../../api/runs.ts";
import { evaluationBehind, type Suite } from "../../../api/tests.ts";
import { may } from "../../../core/caller.ts";
import { LIMITS } from "../../../core/limits.ts";
import { Code } from "../../components/facts.tsx";
import { ButtonLink, Post } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { plural } from "../../format.ts";
import { at, goTo, page, queryOf, withQuery } from "../../page.tsx";

const refName = (ref: unknown): string => String(ref ?? "").replace(/^inline:.*/, "Inline rubric");

const SuiteTable: FC<{ rows: Suite[] }> = ({ rows }) => (
  <Table<Suite>
    label="Suites"
    rows={rows}
    columns={[
      { head: "Suite", cell: ({ name }) => <RowLink to={at`/suites/${name}`}>{name}</RowLink> },
      remarkColumn("Description", ({ description }) => description),
      rows.some(({ parent }) => parent) && {
        head: "Inside",
        cell: ({ parent }) => <span class="clip">{parent}</span>,
      },
      timeColumn("Saved", ({ updatedAt }) => updatedAt),
    ]}
  />
);

const CaseName: FC<{ of: StoredCase }> = ({ of }) => {
  const source = evaluationBehind(of);
  return (
    <>
      {source ? (
        <RowLink to={at`/evaluations/${source}`}>{of.name}</RowLink>
      ) : (
        <span class="clip">{of.name}</span>
      )}
      {of.erased && <Badge tone="unjudged">Erased</Badge>}
      {of.excerpt.map((line) => (
        <span class="clip note">{line}</span>
      ))}
    </>
  );
};

function judgedBy({ rubric, criteria = [], critical }: StoredCase): string {
  const own = criteria.length > 0 && plural(criteria.length, "own criterion", "own criteria");
  return [refName(rubric), own, critical && "critical"].filter(Boolean).join(", ");
}

function caseTable(suite: string, mayRemove: boolean): FC<{ rows: StoredCase[] }> {
  const removal = ({ name }: StoredCase) => (
    <Post
      to={withQuery(at`/suites/${suite}/remove`, { test: name })}
      confirm={`Remove the case ${name}? Its past runs are kept.`}
    >
      Remove
    </Post>
  );
  return ({ rows }) => (
    <Table<StoredCase>
      label="Cases"
      rows={rows}
      columns={[
        { head: "Case", class: "fill", cell: (one) => <CaseName of={one} /> },
        {
          head: "Judged by",
          class: "wide",
          cell: (one) => <span class="clip">{judgedBy(one) || "The suite's rubric"}</span>,
        },
        mayRemove && { head: "", class: "number", cell: removal },
      ]}
    />
  );
}

/** Quoted so that a shell takes it as one word, and runs nothing in it. */
function shellWord(text: string): string {
  return /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

const HowToRun: FC<{ name: string; mayRun: boolean }> = ({ name, mayRun }) => {
  const command = `assay test suite ${shellWord(name)}`;
  return (
    <Card title="How to run it">
      <p>
        To test your product, give a target. It is sent each case's input, and its new answer is
        judged.
      </p>
      <Code value={`${command} --target-url http://127.0.0.1:3000/chat`} />
      <p>
        With no target, the recorded outputs are judged again. That tests the rubric and its judge,
        so a recorded failure should fail again.
      </p>
      <Code value={command} />
      {mayRun && <Post to={at`/suites/${name}/run`}>Judge the recorded outputs</Post>}
    </Card>
  );
};

const FROM_A_FAILURE = "Open an evaluation that failed, and choose “Add to the suite”.";

export const suitePages = [
  page.get("/suites", ["read", "evaluate"], async ({ ctx, url, http }) => {
    const suites = await listSuites(ctx, queryOf(http, PageQuery));
    const body = (
      <>
        <Heading title="Suites" lead="Stored test cases, to be run before each release." />
        <Listing url={url} page={suites} table={SuiteTable} none="No suites yet">
          {FROM_A_FAILURE} <code>assay test save FILE</code> stores a suite from a file.
        </Listing>
      </>
    );
    return { title: "Suites", body };
  }),
  page.get("/suites/{name}", ["read", "evaluate"], async ({ ctx, params: { name }, url, http }) => {
    const { description } = await getSuite(ctx, name);
    const [cases, suites] = await Promise.all([
      listCases(ctx, name, queryOf(http, PageQuery)),
      listSuites(ctx, { limit: LIMITS.pageSize }),
    ]);
    const inner = suites.items.filter(({ parent }) => parent === name);
    const isEmpty = cases.items.length + inner.length === 0;
    const isAdmin = may(ctx.caller, "admin");
    const body = (
      <>
        <Heading title={name} lead={description} under={["Suites", "/suites"]}>
          <ButtonLink to={withQuery("/runs", { name })}>Its runs</ButtonLink>
          {isEmpty && isAdmin && <Post to={at`/suites/${name}/delete`}>Delete the suite</Post>}
        </Heading>
        <div class="split major">
          <div class="stack">
            <Listing url={url} page={cases} table={caseTable(name, isAdmin)} none="No cases">
              {FROM_A_FAILURE}
            </Listing>
            {inner.length > 0 && (
              <Card title="Suites that run with it">
                <SuiteTable rows={inner} />
              </Card>
            )}
          </div>
          <HowToRun name={name} mayRun={!isEmpty && may(ctx.caller, "evaluate")} />
        </div>
      </>
    );
    return { title: name, body };
  }),
  page.post("/suites/{name}/run", ["evaluate"], async ({ ctx, params: { name }, http }) => {
    const { id } = await createRun(
      ctx,
      RunRequest.parse({ suite: (await getSuite(ctx, name)).name }),
    );
    return goTo(http, at`/runs/${id}`);
  }),
  page.post("/suites/{name}/remove", ["admin"], async ({ ctx, params: { name }, http }) => {
    await deleteTest(ctx, http.req.query("test") ?? "", name);
    return goTo(http, at`/suites/${name}`, "removed");
  }),
  page.post("/suites/{name}/delete", ["admin"], async ({ ctx, params: { name }, http }) => {
    await deleteSuite(ctx, name);
    return goTo(http, "/suites", "removed");
  }),
];
