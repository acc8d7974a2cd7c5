import type { FC } from "hono/jsx";
import {
  createSink,
  deleteSink,
  getSink,
  listSinkDeliveries,
  listSinks,
  retryDeliveries,
  updateSink,
} from "../../../actions/sinks/sinks.ts";
import { PageQuery } from "../../../api/common.ts";
import {
  type Sink,
  type SinkDelivery,
  SinkDeliveryQuery,
  type SinkDeliveryStatus,
  SinkKindName,
  SinkRequest,
} from "../../../api/sinks.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { Input, Outlet, Post, Select, Submit } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge, Notice, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { count } from "../../format.ts";
import { at, goTo, page, queryOf } from "../../page.tsx";
import { LastErrorNotice, RecentDeliveries, settingsView } from "./frame.tsx";

const SinkTable: FC<{ rows: Sink[] }> = ({ rows }) => (
  <Table<Sink>
    label="Sinks"
    rows={rows}
    columns={[
      {
        head: "Name",
        cell: ({ name }) => <RowLink to={at`/settings/sinks/${name}`}>{name}</RowLink>,
      },
      { head: "Kind", cell: ({ kind, enabled }) => [kind, " ", !enabled && <Badge>Paused</Badge>] },
      remarkColumn("Last error", ({ lastError }) => lastError?.message),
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

const TONES: Record<SinkDeliveryStatus, Tone> = {
  Pending: "info",
  Delivered: "good",
  Skipped: "plain",
  Failed: "bad",
};

const Deliveries: FC<{ rows: SinkDelivery[] }> = ({ rows }) => (
  <Table<SinkDelivery>
    label="Deliveries"
    rows={rows}
    columns={[
      {
        head: "Event",
        cell: ({ type, about }) =>
          type.startsWith("evaluation.") ? (
            <a class="main" href={at`/evaluations/${about}`}>
              {type}
            </a>
          ) : (
            type
          ),
      },
      { head: "Status", cell: ({ status }) => <Badge tone={TONES[status]}>{status}</Badge> },
      { head: "Error", class: "fill wrap muted", cell: ({ error }) => error },
      { head: "Attempts", class: "wide number", cell: ({ attempts }) => attempts },
      timeColumn("Next attempt", ({ nextAttemptAt }) => nextAttemptAt),
      timeColumn("Queued", ({ createdAt }) => createdAt),
    ]}
  />
);

export const sinkPages = [
  page.get("/settings/sinks", ["admin"], async ({ ctx, url, http }) => {
    const listed = await listSinks(ctx, queryOf(http, PageQuery));
    return settingsView(
      "Sinks",
      <Listing url={url} page={listed} table={SinkTable} none="No sinks">
        A sink sends verdicts and drift alerts on: to a webhook, Langfuse or LangSmith.
      </Listing>,
      <Card title="New sink">
        <SinkForm />
      </Card>,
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
  page.get("/settings/sinks/{name}", ["admin"], async ({ ctx, params: { name }, url, http }) => {
    const { kind, enabled, counts, lastError, url: target } = await getSink(ctx, name);
    const query = queryOf(http, SinkDeliveryQuery);
    const deliveries = await listSinkDeliveries(ctx, name, query);
    const facts = [
      kind,
      target,
      `${count(counts.pending)} pending`,
      `${count(counts.failed)} failed`,
    ];
    const body = (
      <>
        <Heading
          title={name}
          lead={facts.filter(Boolean).join(" · ")}
          under={["Sinks", "/settings/sinks"]}
        >
          {counts.failed > 0 && (
            <Post to={at`/settings/sinks/${name}/retry`}>Retry the failed</Post>
          )}
          <Post to={at`/settings/sinks/${name}/enable?enabled=${String(!enabled)}`}>
            {enabled ? "Pause" : "Resume"}
          </Post>
          <Post to={at`/settings/sinks/${name}/remove`} confirm={`Remove ${name}?`}>
            Remove
          </Post>
        </Heading>
        {!enabled && <Notice tone="plain">Paused: nothing is queued or sent.</Notice>}
        <LastErrorNotice error={lastError} />
        <RecentDeliveries url={url} page={deliveries} table={Deliveries} />
      </>
    );
    return { title: name, body };
  }),
  page.post("/settings/sinks/{name}/retry", ["admin"], async ({ ctx, params: { name }, http }) => {
    await retryDeliveries(ctx, name, {});
    return goTo(http, at`/settings/sinks/${name}`, "requeued");
  }),
  page.post("/settings/sinks/{name}/enable", ["admin"], async ({ ctx, params: { name }, http }) => {
    await updateSink(ctx, name, { enabled: http.req.query("enabled") === "true" });
    return goTo(http, at`/settings/sinks/${name}`, "saved");
  }),
];
