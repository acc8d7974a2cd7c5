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
import { sendTestMessage } from "../../../actions/sinks/test-message.ts";
import { sourceNames } from "../../../actions/sources/sources.ts";
import { PageQuery } from "../../../api/common.ts";
import {
  type Sink,
  type SinkDelivery,
  SinkDeliveryQuery,
  type SinkDeliveryStatus,
  SinkKindName,
  SinkRequest,
} from "../../../api/sinks.ts";
import { HOUR_MS } from "../../../core/periods.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import type { Context } from "../../../engine/context.ts";
import { NOT_JUDGED, NOT_PASSED } from "../../../integrations/tallies.ts";
import { Time } from "../../components/facts.tsx";
import { Outlet, Post, rubricChoices } from "../../components/fields.tsx";
import { Card, Heading, Tabs } from "../../components/layout.tsx";
import { Badge, Notice, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { count, plural } from "../../format.ts";
import { at, goTo, page, queryOf, withQuery } from "../../page.tsx";
import { settingsView } from "./frame.tsx";
import {
  LastErrorNotice,
  madeSecretView,
  RecentDeliveries,
  SettingsCard,
  secretFor,
} from "./integrations.tsx";
import {
  type Choices,
  COUNTING_NAMES,
  KIND_NAMES,
  SinkForm,
  settingsIn,
  sinkChangesIn,
  takesMessages,
} from "./sink-form.tsx";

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
      {
        head: "Kind",
        cell: ({ kind, enabled, firingSince }) => [
          KIND_NAMES[kind],
          " ",
          enabled ? firingSince && <Badge tone="bad">Firing</Badge> : <Badge>Paused</Badge>,
        ],
      },
      remarkColumn("Last error", ({ lastError }) => lastError?.message),
      { head: "Pending", class: "wide number", cell: ({ counts }) => count(counts.pending) },
      { head: "Failed", class: "number", cell: ({ counts }) => count(counts.failed) },
    ]}
  />
);

async function choicesFor(ctx: Context): Promise<Choices> {
  const [rubrics, sources] = await Promise.all([rubricChoices(ctx), sourceNames(ctx)]);
  return {
    rubrics: rubrics
      .sort((a, b) => a.name.localeCompare(b.name))
      .map(({ key, name }) => [key, name]),
    sources: sources.map((name) => [name, name]),
  };
}

/** From the hour that fired the alert. The history filters by one rubric or by none. */
function listBehind({ rubrics }: Sink, firingSince: string, filter: object): string {
  const from = new Date(Date.parse(firingSince) - HOUR_MS).toISOString();
  const [only = null] = rubrics?.length === 1 ? rubrics : [];
  return withQuery("/evaluations", { ...filter, rubric: only, from });
}

const AlertNotice: FC<{ sink: Sink }> = ({ sink }) => {
  const { alert, firingSince } = sink;
  if (!alert) return null;
  const counted = COUNTING_NAMES[alert.counting ?? "both"].toLowerCase();
  const rule = `more than ${plural(alert.moreThan, "evaluation")} in an hour ${counted}`;
  return firingSince ? (
    <Notice tone="bad" title="The alert is firing:">
      {rule}, at <Time at={firingSince} />.
      <div class="row">
        {alert.counting !== "couldNotJudge" && (
          <a href={listBehind(sink, firingSince, NOT_PASSED)}>See what did not pass</a>
        )}
        {alert.counting !== "failures" && (
          <a href={listBehind(sink, firingSince, NOT_JUDGED)}>See what could not be judged</a>
        )}
      </div>
    </Notice>
  ) : (
    <Notice tone="plain" title="The alert is clear.">
      It fires when {rule}.
    </Notice>
  );
};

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
    const kind = SinkKindName.catch("slack").parse(url.searchParams.get("kind"));
    const kinds = Object.entries(KIND_NAMES).map(([one, label]): [string, string] => [
      label,
      withQuery(url, { kind: one }),
    ]);
    return settingsView(
      "Sinks",
      <Listing url={url} page={listed} table={SinkTable} none="No sinks">
        A sink sends verdicts and alerts on: to Slack, a webhook, Langfuse or LangSmith.
      </Listing>,
      <Card title="New sink">
        <Tabs label="Kind of sink" active={KIND_NAMES[kind]} tabs={kinds} />
        <SinkForm kind={kind} choices={await choicesFor(ctx)} />
      </Card>,
    );
  }),
  page.post("/settings/sinks", ["admin"], async ({ ctx, form, url, http }) => {
    const typed = { ...form.pick("name", "kind"), ...settingsIn(form) };
    const secret = secretFor("sink", form);
    const request = parseOrRefuse(SinkRequest, { secret, ...typed }, "The sink");
    const { name } = await createSink(ctx, request, url.href);
    const next = at`/settings/sinks/${name}`;
    return secret ? madeSecretView(name, secret, next) : goTo(http, next, "saved");
  }),
  page.post("/settings/sinks/{name}", ["admin"], async ({ ctx, form, params: { name }, http }) => {
    await updateSink(ctx, name, sinkChangesIn(form), http.req.url);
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
      KIND_NAMES[kind],
      target,
      sink.onlyFailing && "only what is failing",
      sink.linksTo && `links to ${sink.linksTo}`,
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
          {takesMessages(kind) && (
            <Post to={at`/settings/sinks/${name}/test`}>Send a test message</Post>
          )}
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
        <Outlet />
        {enabled && <AlertNotice sink={sink} />}
        {!enabled && <Notice tone="plain">Paused: nothing is queued or sent.</Notice>}
        <LastErrorNotice error={sink.lastError} />
        <SettingsCard>
          <SinkForm kind={kind} sink={sink} choices={await choicesFor(ctx)} />
        </SettingsCard>
        <RecentDeliveries url={url} page={deliveries} table={Deliveries} />
      </>
    );
    return { title: name, body };
  }),
  page.post("/settings/sinks/{name}/test", ["admin"], async ({ ctx, params: { name } }) => {
    const { error } = await sendTestMessage(ctx, name);
    const body = error ? (
      <Notice tone="bad" title="The test message did not arrive.">
        {error}
      </Notice>
    ) : (
      <Notice tone="good">The test message was delivered.</Notice>
    );
    return { title: name, body, part: true };
  }),
  page.post("/settings/sinks/{name}/retry", ["admin"], async ({ ctx, params: { name }, http }) => {
    await retryDeliveries(ctx, name, {});
    return goTo(http, at`/settings/sinks/${name}`, "requeued");
  }),
  page.post("/settings/sinks/{name}/enable", ["admin"], async ({ ctx, params: { name }, http }) => {
    await updateSink(ctx, name, { enabled: http.req.query("enabled") === "true" }, http.req.url);
    return goTo(http, at`/settings/sinks/${name}`, "saved");
  }),
];
