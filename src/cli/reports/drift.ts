import type { DriftReport } from "../../api/drift.ts";
import type { Drift } from "../../stats/drift.ts";
import { leftOutOf } from "../../stats/summary.ts";
import { type Cell, table } from "../terminal/table.ts";
import { oneLine, paint, wrap } from "../terminal/text.ts";
import { figure, percent, score, sections } from "./figures.ts";
import { cohortName, summaryTable } from "./stats.ts";

const SLICES_SHOWN = 8;
const DRIFT_HEADERS = ["Previous", "Current", "Drop", ""];

function driftCells(
  { previous, current, drop, interval, alert }: Drift,
  worse = "dropped",
): Cell[] {
  return [
    score(previous.value),
    score(current.value),
    figure({ value: drop, interval }),
    alert ? paint("red", worse) : "",
  ];
}

function sideName({ key }: DriftReport, { from, to, value }: DriftReport["current"]): string {
  const short = (time: string | null): string | undefined => time?.replace("T00:00:00.000Z", "");
  return key === null ? `${short(from)} until ${short(to)}` : `${key} = ${value}`;
}

function describeJudges({ previous, current }: DriftReport): string {
  const rows = Object.entries({ previous, current }).flatMap(([side, { judges }]) =>
    judges.map((one) => [side, one.count, one.version, one.evaluator, one.model, one.prompts]),
  );
  return table(["Judged", "Verdicts", "Version", "Evaluator", "Model", "Prompts"], rows);
}

export function describeDrift(report: DriftReport): string {
  const { previous, current, criteria, slices, examples } = report;
  const measure = oneLine(report.focus ?? "score");
  const comparable = report.score.drop !== null;
  const rates = [
    ["Failed", report.failedShare, previous.failed + current.failed > 0],
    ["No reply", report.agentFailedShare, previous.agentFailed + current.agentFailed > 0],
  ] as const;
  const leftOut = Object.entries({ Previous: previous, Current: current })
    .map(([name, side]) => [name, leftOutOf(side).join(" ")])
    .flatMap(([name, sentences]) => (sentences ? wrap(`${name}: ${sentences}`) : []));
  return sections(
    `${paint("bold", cohortName(report.rubric))}\n${wrap(report.message)}`,
    summaryTable(
      "",
      [previous, current].map((side) => [sideName(report, side), side]),
    ),
    comparable &&
      table(
        ["", ...DRIFT_HEADERS],
        [
          ["Overall", ...driftCells(report.score)],
          ...criteria.map((one) => [one.key, ...driftCells(one)]),
          ...(report.passRate.drop === null ? [] : [["Pass rate", ...driftCells(report.passRate)]]),
          ...rates
            .filter(([, , isShown]) => isShown)
            .map(([name, drift]) => [name, ...driftCells(drift, "rose")]),
        ],
      ),
    report.judgeChanges.length > 0 && describeJudges(report),
    comparable &&
      slices.length > 0 &&
      table(
        [`Slices of ${measure}`, "Share", ...DRIFT_HEADERS],
        slices
          .slice(0, SLICES_SHOWN)
          .map((slice) => [
            `${slice.key} = ${slice.value}`,
            `${percent(slice.share.previous)} → ${percent(slice.share.current)}`,
            ...driftCells(slice),
          ]),
      ),
    report.cause &&
      table(
        [`Lowest on ${measure}`, "Score", "Evaluation"],
        examples.map((one) => [one.subjectId.slice(0, 40), score(one.score), one.evaluationId]),
      ),
    [wrap(report.population.description), ...leftOut].join("\n"),
  );
}
