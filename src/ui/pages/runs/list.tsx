import type { FC } from "hono/jsx";
import { listRuns } from "../../../actions/runs/runs.ts";
import { type Run, type RunCase, RunQuery } from "../../../api/runs.ts";
import { Progress } from "../../charts/plot.tsx";
import { Heading } from "../../components/layout.tsx";
import { Badge, type Tone } from "../../components/notices.tsx";
import { Listing, RowLink, Table, timeColumn } from "../../components/table.tsx";
import { count, decimal, percent } from "../../format.ts";
import { at, page, queryOf } from "../../page.tsx";

type State = RunCase["status"] | Run["status"] | "Paused";

export const TONES: Record<State, Tone> = {
  Passed: "good",
  Failed: "bad",
  Unjudged: "unjudged",
  Running: "info",
  Paused: "warn",
  Pending: "plain",
  Scored: "plain",
  Done: "plain",
  Cancelled: "plain",
};

export const StateBadge: FC<{ state: State }> = ({ state }) => (
  <Badge tone={TONES[state]}>{state === "Unjudged" ? "Could not judge" : state}</Badge>
);

export const RunProgress: FC<{ run: Run }> = ({ run }) => (
  <Progress total={run.total} parts={{ info: run.submitted, unjudged: run.failed }} />
);

const RunTable: FC<{ rows: Run[] }> = ({ rows }) => (
  <Table<Run>
    label="Runs"
    rows={rows}
    columns={[
      { head: "Suite", cell: ({ id, name }) => <RowLink to={at`/runs/${id}`}>{name}</RowLink> },
      {
        head: "Result",
        cell: (run) => (
          <StateBadge state={run.result?.outcome ?? (run.paused ? "Paused" : run.status)} />
        ),
      },
      {
        head: "Why",
        class: "wide fill",
        cell: (run) => {
          if (run.status === "Running") return <RunProgress run={run} />;
          const check = run.result?.checks.find(({ outcome }) => outcome !== "Passed");
          return <span class="clip muted">{check?.message}</span>;
        },
      },
      { head: "Pass rate", class: "number", cell: ({ result }) => percent(result?.passRate.value) },
      {
        head: "Mean",
        class: "wide number",
        cell: ({ result }) => decimal(result?.meanScore.value),
      },
      { head: "Cases", class: "wide number", cell: ({ cases }) => count(cases) },
      timeColumn("Started", ({ createdAt }) => createdAt),
    ]}
  />
);

export const runListPage = page.get("/runs", ["read", "evaluate"], async ({ ctx, url, http }) => {
  const listed = await listRuns(ctx, queryOf(http, RunQuery));
  const isLive = listed.items.some(({ status }) => status === "Running");
  const body = (
    <div class="stack" data-refresh={isLive ? "" : undefined}>
      <Heading title="Test runs" />
      <Listing url={url} page={listed} table={RunTable} none="No runs yet">
        Run a suite with <code>assay test</code>, and compare it with its baseline here.
      </Listing>
    </div>
  );
  return { title: "Test runs", body };
});
