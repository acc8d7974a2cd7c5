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
import type { LastError } from "../../../api/integrations.ts";
import {
  type Sink,
  SinkConfig,
  type SinkDelivery,
  SinkDeliveryQuery,
  type SinkDeliveryStatus,
  SinkKindName,
  SinkRequest,
} from "../../../api/sinks.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { pick } from "../../../core/values.ts";
import { Input, Outlet, Post, Select, Submit } from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge, Notice, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { count, plural } from "../../format.ts";
import { at, goTo, page, queryOf } from "../../page.tsx";
import { settingsView } from "./frame.tsx";
import {
  changesIn,
  LastErrorNotice,
  madeSecretView,
  NewSecretField,
  RecentDeliveries,
  SettingsForm,
  secretFor,
  standingError,
} from "./integrations.tsx";

const errorOf = ({ lastError, counts, lastDeliveredAt }: Sink): LastError | null =>
  standingError(lastError, counts.failed, lastDeliveredAt);

function questionBeforeRemoving({ name, counts: { pending, failed } }: Sink): string {
  const unsent = pending + failed;
  const lost = unsent > 0 ? `, and ${plural(unsent, "message")} that it has not sent` : "";
  return `Remove ${name}? Its secret and its record of deliveries go with it${lost}. Evaluations stay.`;
}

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
      remarkColumn("Last error", (sink) => errorOf(sink)?.message),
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
      hint="The platform's key. For a webhook, one is made if you give none"
      name="secret"
      type="password"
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
    const secret = secretFor("sink", form);
    const { name } = await createSink(
      ctx,
      parseOrRefuse(SinkRequest, { secret, ...typed }, "The sink"),
    );
    const next = at`/settings/sinks/${name}`;
    return secret ? madeSecretView(name, secret, next) : goTo(http, next, "saved");
  }),
  page.post("/settings/sinks/{name}", ["admin"], async ({ ctx, form, params: { name }, http }) => {
    await updateSink(ctx, name, changesIn(form, "secret"));
    return goTo(http, at`/settings/sinks/${name}`, "saved");
  }),
  page.post("/settings/sinks/{name}/remove", ["admin"], async ({ ctx, params, http }) => {
    await deleteSink(ctx, params.name);
    return goTo(http, "/settings/sinks", "removed");
  }),
  page.get("/settings/sinks/{name}", ["admin"], async ({ ctx, params: { name }, url, http }) => {
    const sink = await getSink(ctx, name);
    const { kind, enabled, counts, url: target } = sink;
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
          {counts.failed + counts.pending > 0 && (
            <Post to={at`/settings/sinks/${name}/retry`}>
              {counts.pending > 0 ? "Send now" : "Retry the failed"}
            </Post>
          )}
          <Post to={at`/settings/sinks/${name}/enable?enabled=${String(!enabled)}`}>
            {enabled ? "Pause" : "Resume"}
          </Post>
          <Post to={at`/settings/sinks/${name}/remove`} confirm={questionBeforeRemoving(sink)}>
            Remove
          </Post>
        </Heading>
        {!enabled && <Notice tone="plain">Paused: nothing is queued or sent.</Notice>}
        <LastErrorNotice error={errorOf(sink)} />
        <SettingsForm
          action={at`/settings/sinks/${name}`}
          settings={pick(sink, SinkConfig.keyof().options)}
        >
          <NewSecretField />
        </SettingsForm>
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
