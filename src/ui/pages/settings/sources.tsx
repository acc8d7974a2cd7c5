import type { FC } from "hono/jsx";
import { createSource, deleteSource, listSources } from "../../../actions/sources/sources.ts";
import { PageQuery } from "../../../api/common.ts";
import type { RubricSummary } from "../../../api/rubrics.ts";
import { type Source, SourceKindName, SourceRequest } from "../../../api/sources.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { rubricChoices } from "../../choices.ts";
import { Input, Outlet, RubricField, Select, Submit } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Listing, RowLink, Table } from "../../components/table.tsx";
import { count } from "../../format.ts";
import { at } from "../../links.ts";
import { page, queryOf } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { settingsView } from "./frame.tsx";
import { SessionField } from "./source.tsx";

const SourceTable: FC<{ rows: Source[] }> = ({ rows }) => (
  <Table
    label="Sources"
    rows={rows}
    columns={[
      {
        head: "Name",
        cell: ({ name }) => <RowLink to={at`/settings/sources/${name}`}>{name}</RowLink>,
      },
      { head: "Kind", cell: ({ kind }) => kind },
      {
        head: "Last error",
        class: "wide fill",
        cell: ({ lastError }) => <span class="clip muted">{lastError?.message}</span>,
      },
      { head: "Received", class: "number", cell: ({ counts }) => count(counts.received) },
      { head: "Failed", class: "number", cell: ({ counts }) => count(counts.failed) },
    ]}
  />
);

const SourceForm: FC<{ rubrics: RubricSummary[] }> = ({ rubrics }) => (
  <form class="stack tight" method="post" action="/settings/sources">
    <Input label="Name" name="name" required />
    <div class="fields">
      <Select label="Kind" name="kind" options={SourceKindName.options} />
      <Input label="Share to judge" name="sampleRate" placeholder="1" inputmode="decimal" />
    </div>
    <RubricField rubrics={rubrics} />
    <Input label="Signing secret" hint="None for otlp" name="secret" type="password" />
    <details>
      <summary>More settings</summary>
      <div class="stack tight">
        <Input label="API key" hint="For openai" name="apiKey" type="password" />
        <SessionField />
        <Input label="Other fields" hint="JSON, as in the API" name="others" class="mono" />
      </div>
    </details>
    <Outlet />
    <Submit>Add the source</Submit>
  </form>
);

export const sourcePages = [
  page.get("/settings/sources", ["admin"], async ({ ctx, url, http }) => {
    const listed = await listSources(ctx, queryOf(http, PageQuery));
    return settingsView(
      "Sources",
      <div class="split major">
        <div class="stack">
          <Listing url={url} page={listed} table={SourceTable} none="No sources">
            A source judges live traffic as it arrives, by webhook or as traces.
          </Listing>
        </div>
        <Card title="New source">
          <SourceForm rubrics={await rubricChoices(ctx)} />
        </Card>
      </div>,
    );
  }),
  page.post("/settings/sources", ["admin"], async ({ ctx, form, http }) => {
    const typed = {
      ...form.pick("name", "kind", "rubric", "secret", "apiKey"),
      sampleRate: form.number("sampleRate"),
      sessionIdleMs: form.number("sessionIdleMs"),
      ...Object(form.json("others", "The box of other fields")),
    };
    const { name } = await createSource(ctx, parseOrRefuse(SourceRequest, typed, "The source"));
    return goTo(http, at`/settings/sources/${name}`, "saved");
  }),
  page.post("/settings/sources/{name}/remove", ["admin"], async ({ ctx, params, http }) => {
    await deleteSource(ctx, params.name);
    return goTo(http, "/settings/sources", "removed");
  }),
];
