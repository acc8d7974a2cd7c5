import type { FC } from "hono/jsx";
import {
  createSource,
  deleteSource,
  getSource,
  listSourceDeliveries,
  listSources,
  replayDeliveries,
  updateSource,
} from "../../../actions/sources/sources.ts";
import { PageQuery } from "../../../api/common.ts";
import type { RubricSummary } from "../../../api/rubrics.ts";
import {
  type DeliveryStatus,
  type Source,
  type SourceDelivery,
  SourceDeliveryQuery,
  SourceKindName,
  SourceRequest,
} from "../../../api/sources.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { Stats } from "../../components/facts.tsx";
import {
  Input,
  Outlet,
  Post,
  RubricField,
  rubricChoices,
  Select,
  Submit,
} from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { count, percent } from "../../format.ts";
import { at, goTo, page, queryOf } from "../../page.tsx";
import { LastErrorNotice, RecentDeliveries, settingsView } from "./frame.tsx";

const SourceTable: FC<{ rows: Source[] }> = ({ rows }) => (
  <Table<Source>
    label="Sources"
    rows={rows}
    columns={[
      {
        head: "Name",
        cell: ({ name }) => <RowLink to={at`/settings/sources/${name}`}>{name}</RowLink>,
      },
      { head: "Kind", cell: ({ kind }) => kind },
      remarkColumn("Last error", ({ lastError }) => lastError?.message),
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

const TONES: Partial<Record<DeliveryStatus, Tone>> = {
  Sampled: "good",
  Failed: "bad",
  Waiting: "info",
};

const Deliveries: FC<{ rows: SourceDelivery[] }> = ({ rows }) => (
  <Table<SourceDelivery>
    label="Deliveries"
    rows={rows}
    columns={[
      {
        head: "Event",
        cell: ({ id, subjectId, evaluationIds: [evaluation] }) =>
          evaluation ? (
            <RowLink to={at`/evaluations/${evaluation}`}>{subjectId ?? id}</RowLink>
          ) : (
            <span class="clip">{id}</span>
          ),
      },
      {
        head: "Status",
        cell: ({ status, error }) => (
          <Badge tone={TONES[status]}>
            {error?.code === "agent_failed" ? "Agent failed" : status}
          </Badge>
        ),
      },
      {
        head: "Reason",
        class: "fill wrap muted",
        cell: ({ error }) => error && [error.message, " ", error.hint],
      },
      timeColumn("Received", ({ receivedAt }) => receivedAt),
    ]}
  />
);

const SessionField: FC<{ value?: number }> = ({ value }) => (
  <Input
    label="Judge a session once it is idle for"
    hint="Milliseconds, for otlp. Empty judges each trace alone"
    name="sessionIdleMs"
    inputmode="numeric"
    value={value}
  />
);

const SessionForm: FC<{ source: Source }> = ({ source }) => (
  <Card title="Sessions">
    <form class="stack tight" method="post" action={at`/settings/sources/${source.name}/sessions`}>
      <SessionField value={source.sessionIdleMs} />
      <Outlet />
      <div>
        <button type="submit">Save</button>
      </div>
    </form>
  </Card>
);

export const sourcePages = [
  page.get("/settings/sources", ["admin"], async ({ ctx, url, http }) => {
    const listed = await listSources(ctx, queryOf(http, PageQuery));
    return settingsView(
      "Sources",
      <Listing url={url} page={listed} table={SourceTable} none="No sources">
        A source judges live traffic as it arrives, by webhook or as traces.
      </Listing>,
      <Card title="New source">
        <SourceForm rubrics={await rubricChoices(ctx)} />
      </Card>,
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
  page.get("/settings/sources/{name}", ["admin"], async ({ ctx, params: { name }, url, http }) => {
    const source = await getSource(ctx, name);
    const { kind, path, rubrics, sampleRate, counts, failedEvaluations, lastError } = source;
    const query = queryOf(http, SourceDeliveryQuery);
    const deliveries = await listSourceDeliveries(ctx, name, query);
    const passedOver = counts.unsampled + counts.filtered + counts.capped + counts.ignored;
    const failed = counts.failed + failedEvaluations;
    const stats = [
      {
        name: "Received",
        value: count(counts.received),
        note: `${count(counts.duplicates)} more were repeats`,
      },
      { name: "Sampled", value: count(counts.sampled), note: `${count(counts.waiting)} waiting` },
      {
        name: "Passed over",
        value: count(passedOver),
        note: `${count(counts.capped)} by the daily cap`,
      },
      { name: "Failed", value: count(failed), note: "Kept for replay" },
      {
        name: "Agent failed",
        value: count(counts.agentFailed),
        note: "Crashed or ran out of turns, and got no score",
      },
    ];
    const lead = (
      <>
        {kind} · judges {percent(sampleRate)} with {rubrics.join(", ")} ·{" "}
        <code>{url.origin + path}</code>
      </>
    );
    const body = (
      <>
        <Heading title={name} lead={lead} under={["Sources", "/settings/sources"]}>
          {failed > 0 && <Post to={at`/settings/sources/${name}/replay`}>Replay the failed</Post>}
          <Post to={at`/settings/sources/${name}/remove`} confirm={`Remove ${name}?`}>
            Remove
          </Post>
        </Heading>
        <LastErrorNotice error={lastError} />
        <Card>
          <Stats stats={stats} />
        </Card>
        {kind === "otlp" && <SessionForm source={source} />}
        <RecentDeliveries url={url} page={deliveries} table={Deliveries} />
      </>
    );
    return { title: name, body };
  }),
  page.post(
    "/settings/sources/{name}/replay",
    ["admin"],
    async ({ ctx, params: { name }, http }) => {
      await replayDeliveries(ctx, name, {});
      return goTo(http, at`/settings/sources/${name}`, "requeued");
    },
  ),
  page.post(
    "/settings/sources/{name}/sessions",
    ["admin"],
    async ({ ctx, form, params: { name }, http }) => {
      await updateSource(ctx, name, { sessionIdleMs: form.number("sessionIdleMs") ?? null });
      return goTo(http, at`/settings/sources/${name}`, "saved");
    },
  ),
];
