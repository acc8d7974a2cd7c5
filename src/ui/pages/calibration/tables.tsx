import type { FC } from "hono/jsx";
import type { JudgeCalibration, StoredCalibration } from "../../../api/calibration.ts";
import type { CalibrationReport } from "../../../stats/calibration-report.ts";
import { Whisker } from "../../charts/bars.tsx";
import { Card } from "../../components/layout.tsx";
import { Badge } from "../../components/notices.tsx";
import { type Column, RowLink, Table } from "../../components/table.tsx";
import { Score } from "../../components/verdict.tsx";
import { count, decimal, percent, range, signed, subjectName } from "../../format.ts";
import { at, withQuery } from "../../links.ts";
import { Assessment } from "./cards.tsx";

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

export function judgeName({ model, evaluator, prompts: { judge } }: JudgeCalibration): string {
  return [model ?? evaluator, judge && `${judge.name}@${judge.revision}`]
    .filter(Boolean)
    .join(", ");
}

type Props = { whole: StoredCalibration; url: URL };

export const ByCriterion: FC<Props> = ({ whole, url }) => (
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

export const ByJudge: FC<Props> = ({ whole, url }) => (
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

export const Disagreements: FC<{ whole: StoredCalibration; report: CalibrationReport }> = ({
  whole,
  report: { disagreements, threshold },
}) => {
  const subjects = new Map(whole.pairs.map((pair) => [pair.evaluationId, pair.subjectId]));
  return (
    <Card title="Worst disagreements">
      <Table
        label="Disagreements"
        rows={disagreements}
        columns={[
          {
            head: "Subject",
            class: "fill",
            cell: ({ id = "" }) => (
              <RowLink to={at`/evaluations/${id}`}>{subjectName(subjects.get(id) ?? id)}</RowLink>
            ),
          },
          { head: "People", cell: ({ expected }) => <Score value={expected} mark={threshold} /> },
          { head: "Judge", cell: ({ actual }) => <Score value={actual} mark={threshold} /> },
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
