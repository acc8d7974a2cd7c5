import type { DriftReport } from "../../api/drift.ts";
import type { Drift } from "../../stats/drift.ts";
import { type Cell, table } from "../terminal/table.ts";
import { oneLine, paint, wrap } from "../terminal/text.ts";
import { figure, percent, score, sections } from "./figures.ts";
import { cohortName, summaryTable } from "./stats.ts";

const SLICES_SHOWN = 8;
const DRIFT_HEADERS = ["Previous", "Current", "Drop", ""];

function driftCells({ previous, current, drop, interval, alert }: Drift): Cell[] {
  return [
    score(previous.value),
    score(current.value),
    figure({ value: drop, interval }),
    alert ? paint("red", "dropped") : "",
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
  const { previous, current, criteria, slices, examples, focus, alert } = report;
  const measure = focus === null ? "score" : oneLine(focus);
  const comparable = report.score.drop !== null;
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
    alert &&
      table(
        [`Lowest on ${measure}`, "Score", "Evaluation"],
        examples.map((one) => [one.subjectId.slice(0, 40), score(one.score), one.evaluationId]),
      ),
  );
}
