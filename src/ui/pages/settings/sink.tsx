import type { FC } from "hono/jsx";
import { listSinkDeliveries, retryDeliveries } from "../../../actions/sinks/deliveries.ts";
import { getSink, updateSink } from "../../../actions/sinks/sinks.ts";
import {
  type SinkDelivery,
  SinkDeliveryQuery,
  type SinkDeliveryStatus,
} from "../../../api/sinks.ts";
import { Time } from "../../components/facts.tsx";
import { Post } from "../../components/fields.tsx";
import { Heading } from "../../components/layout.tsx";
import { Badge, Notice, type Tone } from "../../components/notices.tsx";
import { Table } from "../../components/table.tsx";
import { count } from "../../format.ts";
import { at } from "../../links.ts";
import { page, queryOf } from "../../page.ts";
import { goTo } from "../../respond.tsx";
import { LastErrorNotice, RecentDeliveries } from "./deliveries.tsx";

const TONES: Record<SinkDeliveryStatus, Tone> = {
  Pending: "info",
  Delivered: "good",
  Skipped: "plain",
  Failed: "bad",
};

const Deliveries: FC<{ rows: SinkDelivery[] }> = ({ rows }) => (
  <Table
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
      {
        head: "Next attempt",
        class: "wide number",
        cell: ({ nextAttemptAt }) => nextAttemptAt && <Time at={nextAttemptAt} />,
      },
      { head: "Queued", class: "wide number", cell: ({ createdAt }) => <Time at={createdAt} /> },
    ]}
  />
);

export const sinkDetailPages = [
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
