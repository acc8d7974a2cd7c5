import type { FC } from "hono/jsx";
import {
  createSource,
  deleteSource,
  getSource,
  getSourceDelivery,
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
  SourceConfig,
  type SourceDelivery,
  SourceDeliveryQuery,
  SourceKindName,
  SourceRequest,
} from "../../../api/sources.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { defined, pick } from "../../../core/values.ts";
import { Code, Stats } from "../../components/facts.tsx";
import {
  Input,
  Outlet,
  Post,
  RubricField,
  rubricChoices,
  Select,
  Submit,
  TextArea,
} from "../../components/fields.tsx";
import { Card, Heading } from "../../components/layout.tsx";
import { Badge, Empty, Notice, Prose, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, remarkColumn, Table, timeColumn } from "../../components/table.tsx";
import { clip, count, percent, plural } from "../../format.ts";
import { at, goTo, page, queryOf, withQuery } from "../../page.tsx";
import { yamlOf } from "../../yaml.ts";
import { settingsView } from "./frame.tsx";
import {
  changedFields,
  LastErrorNotice,
  madeSecretView,
  NewSecretField,
  RecentDeliveries,
  SettingsCard,
  secretFor,
} from "./integrations.tsx";

/** What a replay would take up: deliveries that failed, and those whose judging did. */
const failedIn = ({ counts, failedEvaluations }: Source): number =>
  counts.failed + failedEvaluations;

function questionBeforeRemoving({ name, counts: { waiting, failed } }: Source): string {
  const unjudged = waiting + failed;
  const lost =
    unjudged > 0 ? `, and ${plural(unjudged, "delivery", "deliveries")} not yet judged` : "";
  return `Remove ${name}? It stops taking deliveries. Its secret and its record of them go with it${lost}. Its evaluations stay.`;
}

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
      { head: "Failed", class: "number", cell: (source) => count(failedIn(source)) },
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
    <Input
      label="Signing secret"
      hint="The platform's, if it gives one. Otherwise one is made"
      name="secret"
      type="password"
    />
    <details>
      <summary>More settings</summary>
      <div class="stack tight">
        <Input label="API key" hint="For openai" name="apiKey" type="password" />
        <Input
          label="Judge a session once it is idle for"
          hint="Milliseconds, for otlp. Empty judges each trace alone"
          name="sessionIdleMs"
          inputmode="numeric"
        />
        <TextArea
          label="Other settings"
          hint="In YAML, under the API's names"
          name="others"
          class="mono"
          rows={4}
          placeholder={"mapping:\n  input: data.question\n  output: data.answer"}
        />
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

const Deliveries: FC<{ source: string; rows: SourceDelivery[] }> = ({ source, rows }) => (
  <Table<SourceDelivery>
    label="Deliveries"
    rows={rows}
    columns={[
      {
        head: "Event",
        cell: ({ id, status, subjectId, evaluationIds: [evaluation] }) =>
          evaluation ? (
            <RowLink to={at`/evaluations/${evaluation}`}>{subjectId ?? id}</RowLink>
          ) : status === "Failed" ? (
            <RowLink to={withQuery(at`/settings/sources/${source}/delivery`, { id })}>{id}</RowLink>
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

const SourceSettings: FC<{ source: Source; isOpen?: boolean }> = ({ source, isOpen }) => {
  const settings = defined(pick(source, SourceConfig.keyof().options));
  const text = yamlOf(settings);
  return (
    <SettingsCard isOpen={isOpen}>
      <form class="stack tight" method="post" action={at`/settings/sources/${source.name}`}>
        <input type="hidden" name="before" value={JSON.stringify(settings)} />
        <TextArea
          label="Settings"
          hint="In YAML, under the API's names"
          name="settings"
          text={text}
          class="mono"
          rows={text.split("\n").length + 1}
          spellcheck={false}
        />
        {source.kind !== "otlp" && <NewSecretField />}
        {source.kind === "openai" && <Input label="New API key" name="apiKey" type="password" />}
        <Outlet />
        <div>
          <button type="submit">Save</button>
        </div>
      </form>
    </SettingsCard>
  );
};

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
      ...form.fields("others", "The other settings"),
    };
    const secret = secretFor("source", form);
    const request = parseOrRefuse(SourceRequest, { secret, ...typed }, "The source");
    const { name } = await createSource(ctx, request);
    const next = at`/settings/sources/${name}`;
    const isMade = secret !== undefined && secret === request.secret;
    return isMade ? madeSecretView(name, secret, next) : goTo(http, next, "saved");
  }),
  page.post("/settings/sources/{name}/remove", ["admin"], async ({ ctx, params, http }) => {
    await deleteSource(ctx, params.name);
    return goTo(http, "/settings/sources", "removed");
  }),
  page.get("/settings/sources/{name}", ["admin"], async ({ ctx, params: { name }, url, http }) => {
    const source = await getSource(ctx, name);
    const { kind, path, rubrics, sampleRate, counts } = source;
    const query = queryOf(http, SourceDeliveryQuery);
    const deliveries = await listSourceDeliveries(ctx, name, query);
    const passedOver = counts.unsampled + counts.filtered + counts.capped + counts.ignored;
    const failed = failedIn(source);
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
      {
        name: "Failed",
        value: count(failed),
        note: `${count(counts.failed)} unreadable, ${count(source.failedEvaluations)} could not be judged`,
      },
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
          <Post to={at`/settings/sources/${name}/remove`} confirm={questionBeforeRemoving(source)}>
            Remove
          </Post>
        </Heading>
        <LastErrorNotice error={source.lastError} />
        <Card>
          <Stats stats={stats} />
        </Card>
        <SourceSettings source={source} />
        <RecentDeliveries
          url={url}
          page={deliveries}
          table={({ rows }) => <Deliveries source={name} rows={rows} />}
        />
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
    "/settings/sources/{name}",
    ["admin"],
    async ({ ctx, form, params: { name }, http }) => {
      const changes = changedFields(form, form.fields("settings", "The settings"));
      await updateSource(ctx, name, { ...changes, ...form.pick("secret", "apiKey") });
      return goTo(http, at`/settings/sources/${name}`, "saved");
    },
  ),
  page.get(
    "/settings/sources/{name}/delivery",
    ["admin"],
    async ({ ctx, params: { name }, http }) => {
      const { id, error, payload } = await getSourceDelivery(ctx, name, http.req.query("id") ?? "");
      const title = `Delivery ${clip(id)}`;
      const body = (
        <>
          <Heading
            title="Delivery"
            lead={<code>{id}</code>}
            under={[name, at`/settings/sources/${name}`]}
          />
          {error && (
            <Notice tone="bad" title={error.message}>
              {error.hint && <Prose text={error.hint} />}
            </Notice>
          )}
          <div class="split">
            <Card title="What arrived">
              {payload === null ? <Empty title="It is no longer kept" /> : <Code value={payload} />}
            </Card>
            <SourceSettings source={await getSource(ctx, name)} isOpen />
          </div>
        </>
      );
      return { title, body };
    },
  ),
];
