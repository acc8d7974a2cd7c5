import type { Child, FC } from "hono/jsx";
import { getEvaluation } from "../../../actions/evaluations/evaluations.ts";
import type { Excerpts } from "../../../actions/excerpts.ts";
import { findDrift } from "../../../actions/statistics/drift.ts";
import { listReleases } from "../../../actions/statistics/releases.ts";
import { DriftQuery, type DriftReport } from "../../../api/statistics.ts";
import { AssayError } from "../../../core/errors.ts";
import type { Context } from "../../../engine/context.ts";
import { nodes } from "../../../rubric/tree.ts";
import type { Drift } from "../../../stats/drift.ts";
import { type Difference, Differences } from "../../components/differences.tsx";
import { Stats } from "../../components/facts.tsx";
import { Card } from "../../components/layout.tsx";
import { Notice, Refusal } from "../../components/notices.tsx";
import { type Named, needsWords, SubjectLink, wordsFor } from "../../components/subject-link.tsx";
import { Counted, LeftOut, summaryStats } from "../../components/summary.tsx";
import { Table } from "../../components/table.tsx";
import { Score } from "../../components/verdict.tsx";
import { count, day, percent } from "../../format.ts";
import { at, type PageInput, page, queryOf, unlessMissing, withQuery } from "../../page.tsx";
import { ChangeForms, endsOf, lastMoment } from "./change-forms.tsx";
import { openRubric, rubricView } from "./frame.tsx";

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
  const { rubric, key, current, population } = report;
  const { purposes, evaluator } = population;
  const purpose = purposes.length === 1 ? purposes[0] : null;
  const later = { rubric: rubric.key, purpose, evaluator, from: current.from, to: current.to };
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

type Example = DriftReport["examples"][number] & Named;

/** A report does not say whether an example has been erased, so one that needs words is read. */
function examplesOf(ctx: Context, { examples }: DriftReport): Promise<Example[]> {
  return Promise.all(
    examples.map(async (example) => {
      const bare = { ...example, subjectDigest: null };
      const whole =
        needsWords(bare) && (await unlessMissing(getEvaluation(ctx, example.evaluationId)));
      return { ...bare, ...whole, score: example.score };
    }),
  );
}

const Examples: FC<{ rows: Example[]; excerpts: Excerpts; focus: string }> = ({
  rows,
  excerpts,
  focus,
}) => (
  <Card title="Lowest of the later verdicts" aside={focus}>
    <Table
      label="Examples"
      rows={rows}
      columns={[
        {
          head: "Subject",
          class: "fill",
          cell: (one) => (
            <SubjectLink to={at`/evaluations/${one.evaluationId}`} of={one} excerpts={excerpts} />
          ),
        },
        { head: "Score", cell: ({ score }) => <Score value={score} /> },
      ]}
    />
  </Card>
);

/** The report, or the refusal of what was chosen, which is shown beside the forms. */
async function reportOrRefusal(
  { ctx, url, http }: PageInput,
  key: string,
): Promise<DriftReport | AssayError> {
  try {
    return await findDrift(ctx, key, queryOf(http, DriftQuery, endsOf(url)));
  } catch (error) {
    if (error instanceof AssayError && error.status === 400) return error;
    throw error;
  }
}

export const changePage = page.get("/rubrics/{key}/change", ["read"], async (input) => {
  const {
    ctx,
    params: { key },
    url,
    http,
  } = input;
  const opened = await openRubric(ctx, key);
  const counted = queryOf(http, DriftQuery.pick({ purpose: true, evaluator: true }));
  const [report, releases] = await Promise.all([
    reportOrRefusal(input, key),
    listReleases(ctx, key, counted, url.searchParams.get("key") ?? undefined),
  ]);
  if (report instanceof AssayError) {
    const content = [
      <Refusal details={report.details} />,
      <ChangeForms url={url} releases={releases} />,
    ];
    return { ...rubricView(ctx, opened, "Change", content), status: 400 };
  }
  const examples = await examplesOf(ctx, report);
  const excerpts = await wordsFor(ctx, examples);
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
      <ChangeForms url={url} report={report} releases={releases} />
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
      {examples.length > 0 && <Examples rows={examples} excerpts={excerpts} focus={focus} />}
    </>,
  );
});
