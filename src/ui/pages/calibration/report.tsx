import type { FC } from "hono/jsx";
import { storedCalibration } from "../../../actions/calibration/stored.ts";
import { getEvaluation } from "../../../actions/evaluations/evaluations.ts";
import {
  type Basis,
  type JudgeCalibration,
  type StoredCalibration,
  StoredCalibrationQuery,
} from "../../../api/calibration.ts";
import { may } from "../../../core/caller.ts";
import { notFound } from "../../../core/errors.ts";
import type { Context } from "../../../engine/context.ts";
import type { CalibrationReport } from "../../../stats/calibration-report.ts";
import { Scatter, ThresholdCurves } from "../../charts/calibration.tsx";
import { Whisker } from "../../charts/plot.tsx";
import { Stats } from "../../components/facts.tsx";
import { ButtonLink } from "../../components/fields.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge, Empty, Notice } from "../../components/notices.tsx";
import { SubjectLink, wordsFor } from "../../components/subject-link.tsx";
import { type Column, RowLink, Table } from "../../components/table.tsx";
import { Score } from "../../components/verdict.tsx";
import { count, decimal, percent, plural, range, signed } from "../../format.ts";
import { at, page, queryOf, withQuery } from "../../page.tsx";
import { openRubric, rubricView } from "../rubrics/frame.tsx";
import { Assessment, adviceOn, ConfusionCard, EstimateCard, measureStats } from "./cards.tsx";
import { labelsPath } from "./labels.tsx";

type Measures = Pick<CalibrationReport, "n" | "agreement" | "kappa" | "bias" | "intervals">;

const MEASURES: Column<Measures>[] = [
  { head: "Agreement", class: "number", cell: (one) => <strong>{percent(one.agreement)}</strong> },
  {
    head: "95% interval",
    class: "wide muted",
    cell: (one) => range(one.intervals.agreement, percent),
  },
  {
    head: "0 to 100%",
    class: "wide fill",
    cell: (one) => <Whisker value={one.agreement} interval={one.intervals.agreement} />,
  },
  { head: "Kappa", class: "wide number", cell: (one) => decimal(one.kappa) },
  { head: "Bias", class: "number", cell: (one) => signed(one.bias) },
  { head: "n", class: "number muted", cell: (one) => count(one.n) },
];

function judgeName({ model, evaluator, prompts: { judge } }: JudgeCalibration): string {
  return [model ?? evaluator, judge && `${judge.name}@${judge.revision}`]
    .filter(Boolean)
    .join(", ");
}

type TableProps = { whole: StoredCalibration; url: URL };

const ByCriterion: FC<TableProps> = ({ whole, url }) => (
  <Card title="By criterion">
    <Table<StoredCalibration["criteria"][number]>
      label="Criteria"
      rows={whole.criteria}
      columns={[
        {
          head: "Criterion",
          class: "name",
          cell: ({ key, name }) => (
            <RowLink to={withQuery(url, { criterion: key })}>{name}</RowLink>
          ),
        },
        ...MEASURES,
        { head: "Assessment", class: "wide", cell: (one) => <Assessment of={one} /> },
      ]}
    />
  </Card>
);

const ByJudge: FC<TableProps> = ({ whole, url }) => (
  <Card title="By judge">
    <Table<JudgeCalibration>
      label="Judges"
      rows={whole.judges}
      columns={[
        {
          head: "Judge",
          class: "name",
          cell: (judge) => (
            <RowLink
              to={withQuery(url, { fingerprint: judge.fingerprint, wording: judge.wording })}
            >
              {judgeName(judge)}
            </RowLink>
          ),
        },
        { head: "Version", class: "wide muted", cell: ({ version }) => version ?? "draft" },
        ...MEASURES,
        { head: "Could not judge", class: "wide number", cell: ({ failed }) => count(failed) },
      ]}
    />
  </Card>
);

const Disagreements: FC<{ ctx: Context; report: CalibrationReport }> = async ({
  ctx,
  report: { disagreements, threshold, cutoff },
}) => {
  const verdicts = await Promise.all(disagreements.map(({ id = "" }) => getEvaluation(ctx, id)));
  const excerpts = await wordsFor(ctx, verdicts);
  const verdictOf = new Map(verdicts.map((verdict) => [verdict.id, verdict]));
  return (
    <Card title="Worst disagreements">
      <Table
        label="Disagreements"
        rows={disagreements}
        columns={[
          {
            head: "Subject",
            class: "fill",
            cell: ({ id = "" }) => {
              const verdict = verdictOf.get(id);
              return (
                verdict && (
                  <SubjectLink to={at`/evaluations/${id}`} of={verdict} excerpts={excerpts} />
                )
              );
            },
          },
          { head: "People", cell: ({ expected }) => <Score value={expected} mark={threshold} /> },
          { head: "Judge", cell: ({ actual }) => <Score value={actual} mark={cutoff} /> },
          { head: "Gap", class: "number", cell: ({ difference }) => signed(difference) },
          {
            head: "Finding",
            class: "wide",
            cell: ({ mistake }) =>
              mistake && (
                <Badge tone="bad">
                  {mistake === "missedFailure" ? "Missed failure" : "False alarm"}
                </Badge>
              ),
          },
        ]}
      />
    </Card>
  );
};

/** Labels that the figures do not rest on, which a reader would otherwise miss. */
function leftOut({ labels, failed, judge }: StoredCalibration): string[] {
  const reasons: [number, string][] = [
    [labels.notJudged, "with no verdict from this judge"],
    [labels.partial, "labelled only in part"],
    [labels.stranded, "labelled on a scale that has changed"],
    [(judge?.examples ?? 0) + (judge?.tunedOn ?? 0), "on which this judge was tuned"],
  ];
  const subjects = reasons.flatMap(([n, why]) =>
    n ? `Left out: ${plural(n, "subject")} ${why}.` : [],
  );
  return failed ? [...subjects, `${count(failed)} could not be judged.`] : subjects;
}

const BASES: Record<Basis, string> = {
  random: " drawn at random",
  all: ", which are all or nearly all that had been judged by then",
  chosen: "",
};

interface Props {
  ctx: Context;
  whole: StoredCalibration;
  criterion?: StoredCalibration["criteria"][number];
  url: URL;
  queue?: string;
  improve?: string;
  upload?: string;
}

const NextSteps: FC<Pick<Props, "improve" | "upload">> = ({ improve, upload }) =>
  improve || upload ? (
    <div class="row">
      {upload && <ButtonLink to={upload}>Upload labels</ButtonLink>}
      {improve && <ButtonLink to={improve}>Improve the judge</ButtonLink>}
    </div>
  ) : null;

const Report: FC<Props> = ({ ctx, whole, criterion, url, queue, improve, upload }) => {
  const report = criterion ?? whole;
  const people = report.people.agreement;
  const judge = whole.judge ? judgeName(whole.judge) : "The judge";
  const title = (
    <>
      {`${judge} against people${criterion ? `: ${criterion.name}` : ""}`}{" "}
      <Assessment of={report} />
    </>
  );
  const notes = [
    `From ${plural(report.n, "labelled subject")}${BASES[report.basis]}, with 95% intervals.`,
    report.basis !== "chosen" && whole.population.description,
    people.n > 0 &&
      `Two people agree ${percent(people.value)} of the time (${range(people.interval, percent)}).`,
    ...leftOut(whole),
  ];
  const back = <a href={withQuery(url, { criterion: null })}>Back to the whole rubric</a>;
  return (
    <>
      {report.statements.length > 0 && (
        <Notice tone="warn">
          {report.statements.map(({ message }) => (
            <p>{message}</p>
          ))}
        </Notice>
      )}
      <Card title={title} aside={criterion ? back : queue && <a href={queue}>Label more</a>}>
        <Stats stats={measureStats(report)} />
        <p class="note">{notes.filter(Boolean).join(" ")}</p>
        {!criterion && <NextSteps improve={improve} upload={upload} />}
      </Card>
      {report.n > 0 && (
        <div class="split even">
          <Card title="Score by score">
            <Scatter report={report} />
          </Card>
          <Card title="Across thresholds" aside={adviceOn(report)}>
            <ThresholdCurves report={{ ...report, threshold: report.cutoff }} />
          </Card>
          <ConfusionCard report={report} />
          <EstimateCard report={report} />
        </div>
      )}
      {report.chosen && (
        <Card title="Labels that were not drawn at random">
          <Stats stats={measureStats(report.chosen)} />
          <p class="note">
            From {plural(report.chosen.n, "subject")} that someone chose, or that the judge was
            unsure of. The figures describe those subjects alone.
          </p>
        </Card>
      )}
      <ByCriterion whole={whole} url={url} />
      {whole.judges.length > 1 && <ByJudge whole={whole} url={url} />}
      {report.disagreements.length > 0 && <Disagreements ctx={ctx} report={report} />}
    </>
  );
};

export const calibrationPage = page.get(
  "/rubrics/{key}/calibration",
  ["read"],
  async ({ ctx, params: { key }, url, http }) => {
    const opened = await openRubric(ctx, key);
    const query = queryOf(http, StoredCalibrationQuery);
    const whole = await storedCalibration(ctx, `${key}@${opened.rubric.versionId}`, query);
    const chosen = url.searchParams.get("criterion");
    const criterion = whole.criteria.find((one) => one.key === chosen);
    if (chosen && !criterion) throw notFound("criterion", chosen);
    const queue = may(ctx.caller, "review") ? withQuery("/review", { rubric: key }) : undefined;
    const upload = queue && opened.rubric.status === "Published" ? labelsPath(key) : undefined;
    const mayImprove = may(ctx.caller, "admin") && whole.labels.subjects > 0;
    const improve = mayImprove ? at`/rubrics/${key}/improve` : undefined;
    const content = [whole, ...whole.criteria].some(({ n }) => n > 0) ? (
      <Report
        ctx={ctx}
        whole={whole}
        criterion={criterion}
        url={url}
        queue={queue}
        improve={improve}
        upload={upload}
      />
    ) : (
      <Card>
        <Empty title="Nothing is known of this judge yet">
          Calibration compares its verdicts with people's on the same subjects. A trial's verdicts
          do not count. {leftOut(whole).join(" ")} {queue && <a href={queue}>Label some</a>}
        </Empty>
        <NextSteps improve={improve} upload={upload} />
      </Card>
    );
    return rubricView(ctx, opened, "Calibration", content);
  },
);
