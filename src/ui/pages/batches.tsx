import type { Child, FC } from "hono/jsx";
import { type Endings, endingsOf } from "../../actions/batch-endings.ts";
import { cancelBatch, getBatch, listBatches, retryBatch } from "../../actions/batches.ts";
import { unlessWithheld } from "../../actions/evaluations/blind.ts";
import { listEvaluations } from "../../actions/evaluations/evaluations.ts";
import { exportEvaluations } from "../../actions/evaluations/export.ts";
import { batchPoints } from "../../actions/points.ts";
import type { Batch } from "../../api/batches.ts";
import { PageQuery } from "../../api/common.ts";
import { ExportQuery } from "../../api/evaluations.ts";
import { may } from "../../core/caller.ts";
import { download } from "../../http/replies.ts";
import { NOT_JUDGED, NOT_PASSED } from "../../integrations/tallies.ts";
import { Progress } from "../charts/plot.tsx";
import { type Stat, Stats, Time } from "../components/facts.tsx";
import { ButtonLink, Post } from "../components/fields.tsx";
import { Card, Heading } from "../components/layout.tsx";
import { Badge, Notice, PausedNotice } from "../components/notices.tsx";
import { PointsCard } from "../components/points.tsx";
import { wordsFor } from "../components/subject-link.tsx";
import { Listing, Pager, RowLink, Table, timeColumn } from "../components/table.tsx";
import { EvaluationTable, pinName } from "../components/verdict.tsx";
import { count, money, NONE, plural } from "../format.ts";
import { at, goTo, page, queryOf, refreshFor, withQuery } from "../page.tsx";
import { JUDGE_FILE } from "./judge-file.tsx";

const State: FC<{ batch: Batch }> = ({ batch: { status, paused } }) =>
  paused ? (
    <Badge tone="warn">Paused</Badge>
  ) : (
    <Badge tone={status === "Running" ? "info" : "plain"}>{status}</Badge>
  );

type Counted = Batch & { endings?: Endings };

const BatchProgress: FC<{ batch: Counted }> = ({ batch }) => {
  const { passed = 0, notPassed = 0, partlyJudged = 0 } = batch.endings ?? {};
  const rest = Math.max(0, batch.submitted - passed - notPassed - partlyJudged);
  const parts = {
    good: passed,
    bad: notPassed,
    [batch.status === "Running" ? "info" : "spent"]: rest,
    unjudged: batch.failed + partlyJudged,
  };
  return <Progress total={batch.total} parts={parts} />;
};

const RARER_ENDINGS = [
  ["partlyJudged", "Partly unjudged"],
  ["undecided", "Neither pass nor fail"],
  ["withdrawn", "Withdrawn"],
] as const;

function endingStats({ id, submitted, failed }: Batch, endings?: Endings): Stat[] {
  const link = (filter: Record<string, string>, text: string): Child => (
    <a href={withQuery("/evaluations", { batch: id, ...filter })}>{text}</a>
  );
  const notJudged = {
    name: "Could not judge",
    value: count(failed),
    note: failed > 0 && link(NOT_JUDGED, "See why"),
  };
  if (!endings) {
    const note = link(NOT_PASSED, "See what did not pass");
    return [{ name: "Judged", value: count(submitted), note }, notJudged];
  }
  return [
    { name: "Passed", value: count(endings.passed) },
    {
      name: "Did not pass",
      value: count(endings.notPassed),
      note: endings.notPassed > 0 && link(NOT_PASSED, "See which"),
    },
    notJudged,
    ...RARER_ENDINGS.flatMap(([ending, name]) =>
      endings[ending] > 0 ? { name, value: count(endings[ending]) } : [],
    ),
  ];
}

const BatchTable: FC<{ rows: Counted[] }> = ({ rows }) => (
  <Table<Counted>
    label="Batches"
    rows={rows}
    columns={[
      {
        head: "Rubric",
        cell: ({ id, rubric }) => <RowLink to={at`/batches/${id}`}>{pinName(rubric)}</RowLink>,
      },
      { head: "Status", cell: (batch) => <State batch={batch} /> },
      { head: "Progress", class: "wide fill", cell: (batch) => <BatchProgress batch={batch} /> },
      {
        head: "Judged",
        class: "wide number",
        cell: ({ submitted, total }) => `${count(submitted)} of ${count(total)}`,
      },
      {
        head: "Passed",
        class: "number",
        cell: ({ endings, total }) =>
          endings ? `${count(endings.passed)} of ${count(total)}` : NONE,
      },
      {
        head: "Did not pass",
        class: "wide number",
        cell: ({ endings }) => count(endings?.notPassed),
      },
      { head: "Could not judge", class: "wide number", cell: ({ failed }) => count(failed) },
      timeColumn("Started", ({ createdAt }) => createdAt),
    ]}
  />
);

const BatchActions: FC<{ batch: Batch }> = ({ batch: { id, status, failed, paused } }) => (
  <>
    {status === "Running" && (
      <Post to={at`/batches/${id}/cancel`} confirm="Cancel the items that have not begun?">
        Cancel
      </Post>
    )}
    {paused && <Post to={at`/batches/${id}/retry`}>Try now</Post>}
    {status === "Done" && failed > 0 && (
      <Post to={at`/batches/${id}/retry`}>Retry {plural(failed, "item")}</Post>
    )}
  </>
);

export const batchPages = [
  page.get("/batches", ["read", "evaluate"], async ({ ctx, url, http }) => {
    const listed = await listBatches(ctx, queryOf(http, PageQuery));
    const endings = await endingsOf(ctx, listed.items);
    const items = listed.items.map(
      (batch): Counted => ({ ...batch, endings: endings.get(batch.id) }),
    );
    const isLive = listed.items.some(({ status }) => status === "Running");
    const body = (
      <div class="stack" data-refresh={isLive ? "" : undefined}>
        <Heading title="Batches">
          {may(ctx.caller, "evaluate") && <ButtonLink to={JUDGE_FILE}>Judge a file</ButtonLink>}
        </Heading>
        <Listing url={url} page={{ ...listed, items }} table={BatchTable} none="No batches yet">
          A batch judges every row of a file. Start one with Judge a file, or with{" "}
          <code>assay batch FILE --rubric KEY</code>.
        </Listing>
      </div>
    );
    return { title: "Batches", body };
  }),
  page.get("/batches/{id}", ["read", "evaluate"], async ({ ctx, params: { id }, url, http }) => {
    const batch = await getBatch(ctx, id);
    const results = await listEvaluations(ctx, { ...queryOf(http, PageQuery), batch: id });
    const { total, submitted, failed, status, usage } = batch;
    const hasPoints =
      status !== "Running" &&
      !url.searchParams.has("cursor") &&
      results.items.some(({ points }) => points);
    const points = hasPoints ? await unlessWithheld(batchPoints(ctx, id)) : undefined;
    const title = `Batch of ${plural(total, "item")}`;
    const lead = (
      <>
        {pinName(batch.rubric)} · {batch.evaluator.name} · <Time at={batch.createdAt} />
      </>
    );
    const endings = (await endingsOf(ctx, [batch])).get(id);
    const stats = [
      ...endingStats(batch, endings),
      {
        name: status === "Cancelled" ? "Not run" : "Waiting",
        value: count(total - submitted - failed),
      },
      { name: "Cost", value: money(usage.cost), note: plural(usage.calls, "model call") },
    ];
    const body = (
      <div class="stack" data-refresh={refreshFor(status)}>
        <Heading title={title} lead={lead} under={["Batches", "/batches"]}>
          <ButtonLink to={at`/batches/${id}/export`}>Export CSV</ButtonLink>
          <ButtonLink to={at`/batches/${id}/export?format=jsonl`}>JSON Lines</ButtonLink>
          {may(ctx.caller, "evaluate") && <BatchActions batch={batch} />}
        </Heading>
        <PausedNotice paused={batch.paused} />
        {batch.purpose === "Experiment" && (
          <Notice tone="plain" title="This is a trial.">
            It counts in no statistics or calibration, and reaches no sink or alert.
          </Notice>
        )}
        <Card title="Progress" aside={<State batch={batch} />}>
          <BatchProgress batch={{ ...batch, endings }} />
          <Stats stats={stats} />
        </Card>
        <PointsCard points={points} />
        {results.items.length > 0 && (
          <Card>
            <EvaluationTable
              evaluations={results.items}
              excerpts={await wordsFor(ctx, results.items)}
              oneRubric
            />
          </Card>
        )}
        <Pager url={url} next={results.nextCursor} />
      </div>
    );
    return { title, body };
  }),
  page.get("/batches/{id}/export", ["read", "evaluate"], async ({ ctx, params: { id }, http }) => {
    const { format } = queryOf(http, ExportQuery);
    return download(
      "batch",
      format,
      await exportEvaluations(ctx, { batch: id, subjects: "first" }, format),
    );
  }),
  ...Object.entries({ cancel: cancelBatch, retry: retryBatch }).map(([verb, act]) =>
    page.post(
      `/batches/{id}/${verb as "cancel" | "retry"}`,
      ["evaluate"],
      async ({ ctx, params: { id }, http }) => {
        await act(ctx, id);
        return goTo(http, at`/batches/${id}`);
      },
    ),
  ),
];
