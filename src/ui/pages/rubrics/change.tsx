import type { Child, FC } from "hono/jsx";
import { findDrift } from "../../../actions/statistics/drift.ts";
import { Time } from "../../../api/common.ts";
import { DriftQuery, type DriftReport } from "../../../api/statistics.ts";
import { addDays } from "../../../core/periods.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import { defined } from "../../../core/values.ts";
import { nodes } from "../../../rubric/tree.ts";
import type { Drift } from "../../../stats/drift.ts";
import { type Difference, Differences } from "../../components/differences.tsx";
import { Stats } from "../../components/facts.tsx";
import { Input } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice } from "../../components/notices.tsx";
import { Counted, LeftOut, summaryStats } from "../../components/summary.tsx";
import { RowLink, Table } from "../../components/table.tsx";
import { Score } from "../../components/verdict.tsx";
import { count, day, percent, subjectName } from "../../format.ts";
import { at, page, queryOf, withQuery } from "../../page.tsx";
import { openRubric, rubricView } from "./frame.tsx";

const DateInput: FC<{ label: string; name: string; time: string | null }> = ({
  time,
  ...input
}) => <Input {...input} type="date" value={time?.slice(0, 10)} required />;

// The API's periods end before their `to`. A person's "until" takes in the day that it names.

const lastMoment = (to: string | null): string | null =>
  to && new Date(Date.parse(to) - 1).toISOString();

function endsOf({ searchParams }: URL): Pick<DriftQuery, "to" | "previousTo"> {
  const after = (name: string): string | undefined => {
    const day = searchParams.get(name);
    return day ? addDays(parseOrRefuse(Time, day, "The last day"), 1) : undefined;
  };
  return defined({ to: after("until"), previousTo: after("previousUntil") });
}

const ChangeForms: FC<{ report: DriftReport }> = ({ report: { key, previous, current } }) => (
  <details>
    <summary>Compare other periods or releases</summary>
    <div class="stack tight">
      <form class="fields snug" aria-label="Two periods">
        <DateInput label="Earlier period from" name="previousFrom" time={previous.from} />
        <DateInput label="Until" name="previousUntil" time={lastMoment(previous.to)} />
        <DateInput label="Later period from" name="from" time={current.from} />
        <DateInput label="Until" name="until" time={lastMoment(current.to)} />
        <button type="submit">Compare periods</button>
      </form>
      <form class="fields snug" aria-label="Two releases">
        <Input label="Metadata key" name="key" value={key ?? "release"} required />
        <Input label="Earlier value" name="previous" value={previous.value ?? ""} required />
        <Input label="Later value" name="current" value={current.value ?? ""} required />
        <button type="submit">Compare releases</button>
      </form>
    </div>
  </details>
);

type Side = DriftReport["current"];

function differenceOf(
  name: Child,
  { previous, current, drop, interval, alert }: Drift,
): Difference {
  const rose = interval !== null && interval.high < 0;
  const [tone, finding] = alert
    ? (["bad", "Fell"] as const)
    : rose
      ? (["good", "Rose"] as const)
      : [];
  return {
    name,
    before: previous.value,
    after: current.value,
    change: drop && -drop,
    interval: interval && { low: -interval.high, high: -interval.low },
    tone: tone ?? "plain",
    finding,
    basis: `${count(previous.n)} and ${count(current.n)}`,
  };
}

function sideName({ key }: DriftReport, { from, to, value }: Side): string {
  if (key !== null) return `${key} ${value}`;
  return `${day(from ?? 0)} to ${day(lastMoment(to) ?? 0)}`;
}

const SideCard: FC<{ report: DriftReport; side: Side; name: string }> = ({
  report,
  side,
  name,
}) => {
  const judges = side.judges.map(
    (one) => `${one.model ?? one.evaluator}, ${one.version ?? "draft"}`,
  );
  return (
    <Card title={`${name}: ${sideName(report, side)}`}>
      <Stats stats={summaryStats(side).slice(0, 3)} />
      <LeftOut of={side} />
      {judges.length > 0 && <p class="note">Judged by {[...new Set(judges)].join("; ")}</p>}
    </Card>
  );
};

const Slices: FC<{ report: DriftReport; focus: string }> = ({ report, focus }) => {
  const { rubric, key, current } = report;
  const later = { rubric: rubric.key, from: current.from, to: current.to };
  const release = key === null ? {} : { [`metadata.${key}`]: current.value };
  const rows = report.slices.map((slice) => {
    const filter = { ...later, ...release, [`metadata.${slice.key}`]: slice.value };
    const name = <a href={withQuery("/evaluations", filter)}>{`${slice.key}: ${slice.value}`}</a>;
    const basis = `${percent(slice.share.previous)} and ${percent(slice.share.current)} of traffic`;
    return { ...differenceOf(name, slice), basis };
  });
  return (
    <Card title="By metadata" aside={focus}>
      <Differences of="Slice" rows={rows} />
    </Card>
  );
};

const Examples: FC<{ report: DriftReport; focus: string }> = ({ report, focus }) => (
  <Card title="Lowest of the later verdicts" aside={focus}>
    <Table
      label="Examples"
      rows={report.examples}
      columns={[
        {
          head: "Subject",
          class: "fill",
          cell: ({ evaluationId, subjectId }) => (
            <RowLink to={at`/evaluations/${evaluationId}`}>{subjectName(subjectId)}</RowLink>
          ),
        },
        { head: "Score", cell: ({ score }) => <Score value={score} /> },
      ]}
    />
  </Card>
);

export const changePage = page.get(
  "/rubrics/{key}/change",
  ["read"],
  async ({ ctx, params: { key }, url, http }) => {
    const opened = await openRubric(ctx, key);
    const report = await findDrift(ctx, key, queryOf(http, DriftQuery, endsOf(url)));
    const { previous, current } = report;
    const names = new Map(nodes(opened.rubric.criteria).map((node) => [node.key, node.name]));
    const nameOf = (criterion: string): string => names.get(criterion) ?? criterion;
    const focus = report.focus === null ? "Overall score" : nameOf(report.focus);
    // The link names dates, since "the last week" would be another week when it is opened.
    const dates = { previousFrom: previous.from, previousTo: previous.to, to: current.to };
    const lasting = withQuery(
      url,
      report.key
        ? {}
        : { ...dates, from: current.from, days: null, until: null, previousUntil: null },
    );
    const rows = [
      differenceOf(<strong>Overall score</strong>, report.score),
      ...(report.passRate.drop === null ? [] : [differenceOf("Pass rate", report.passRate)]),
      ...report.criteria.map((drift) => differenceOf(nameOf(drift.key), drift)),
    ];
    return rubricView(
      ctx,
      opened,
      "Change",
      <>
        <Notice tone={report.alert ? "bad" : "plain"}>
          {report.message} <a href={lasting}>Link to this comparison</a>
        </Notice>
        <Counted url={url} population={report.population} />
        <ChangeForms report={report} />
        <div class="split even">
          <SideCard report={report} side={previous} name="Before" />
          <SideCard report={report} side={current} name="After" />
        </div>
        {previous.count + current.count > 0 && (
          <Card title="By criterion">
            <Differences of="Criterion" rows={rows} />
          </Card>
        )}
        {report.slices.length > 0 && <Slices report={report} focus={focus} />}
        {report.examples.length > 0 && <Examples report={report} focus={focus} />}
      </>,
    );
  },
);
