import type { FC } from "hono/jsx";
import { createSink, deleteSink, listSinks } from "../../../actions/sinks/sinks.ts";
import { PageQuery } from "../../../api/common.ts";
import { type Sink, SinkKindName, SinkRequest } from "../../../api/sinks.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { Input, Outlet, Select, Submit } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge } from "../../components/notices.tsx";
import { Listing, RowLink, Table } from "../../components/table.tsx";
import { count } from "../../format.ts";
import { at } from "../../links.ts";
import { page, queryOf } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { settingsView } from "./frame.tsx";

const SinkTable: FC<{ rows: Sink[] }> = ({ rows }) => (
  <Table
    label="Sinks"
    rows={rows}
    columns={[
      {
        head: "Name",
        cell: ({ name }) => <RowLink to={at`/settings/sinks/${name}`}>{name}</RowLink>,
      },
      { head: "Kind", cell: ({ kind, enabled }) => [kind, " ", !enabled && <Badge>Paused</Badge>] },
      {
        head: "Last error",
        class: "wide fill",
        cell: ({ lastError }) => <span class="clip muted">{lastError?.message}</span>,
      },
      { head: "Pending", class: "number", cell: ({ counts }) => count(counts.pending) },
      { head: "Failed", class: "number", cell: ({ counts }) => count(counts.failed) },
    ]}
  />
);

const SinkForm: FC = () => (
  <form class="stack tight" method="post" action="/settings/sinks">
    <Input label="Name" name="name" required />
    <Select label="Kind" name="kind" options={SinkKindName.options} />
    <Input label="URL" hint="A webhook's, or the platform's" name="url" type="url" />
    <Input
      label="Secret"
      hint="To sign with, or the platform's key"
      name="secret"
      type="password"
      required
    />
    <Input label="Public key" hint="For langfuse" name="publicKey" />
    <Outlet />
    <Submit>Add the sink</Submit>
  </form>
);

export const sinkPages = [
  page.get("/settings/sinks", ["admin"], async ({ ctx, url, http }) => {
    const listed = await listSinks(ctx, queryOf(http, PageQuery));
    return settingsView(
      "Sinks",
      <div class="split major">
        <div class="stack">
          <Listing url={url} page={listed} table={SinkTable} none="No sinks">
            A sink sends verdicts and drift alerts on: to a webhook, Langfuse or LangSmith.
          </Listing>
        </div>
        <Card title="New sink">
          <SinkForm />
        </Card>
      </div>,
    );
  }),
  page.post("/settings/sinks", ["admin"], async ({ ctx, form, http }) => {
    const typed = form.pick("name", "kind", "url", "secret", "publicKey");
    const { name } = await createSink(ctx, parseOrRefuse(SinkRequest, typed, "The sink"));
    return goTo(http, at`/settings/sinks/${name}`, "saved");
  }),
  page.post("/settings/sinks/{name}/remove", ["admin"], async ({ ctx, params, http }) => {
    await deleteSink(ctx, params.name);
    return goTo(http, "/settings/sinks", "removed");
  }),
];
