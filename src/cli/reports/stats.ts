import type { CohortRubric, Overview, RubricStats } from "../../api/statistics.ts";
import { count } from "../../core/phrases.ts";
import type { RubricDrift } from "../../stats/drift.ts";
import { leftOutOf, type Summary } from "../../stats/summary.ts";
import { type Cell, fields, table } from "../terminal/table.ts";
import { oneLine, paint, wrap } from "../terminal/text.ts";
import { figure, percent, range, score, sections } from "./figures.ts";

const SUMMARY_HEADERS = ["Judged", "Failed", "Mean score", "Pass rate"];

/** "support-reply 2.x". */
export function cohortName({ key, major }: CohortRubric): string {
  return oneLine(`${key} ${major === null ? "(unpublished)" : `${major}.x`}`);
}

function summaryCells({
  count,
  failed,
  meanScore,
  passRate,
  intervals,
  withheld,
}: Summary): Cell[] {
  if (withheld && meanScore === null) return [count, failed, "withheld", "withheld"];
  return [
    count,
    failed,
    figure({ value: meanScore, interval: intervals.meanScore }),
    figure({ value: passRate, interval: intervals.passRate }, percent),
  ];
}

export function summaryTable(header: string, rows: [string | null, Summary][]): string {
  return table(
    [header, ...SUMMARY_HEADERS],
    rows.map(([name, summary]) => [name ?? "(none)", ...summaryCells(summary)]),
  );
}

export function describeStats(stats: RubricStats, groupBy = ""): string {
  const title = paint("bold", cohortName(stats.rubric));
  const whoIsCounted = wrap([stats.population.description, ...leftOutOf(stats)].join(" "));
  if (stats.count + stats.failed === 0) {
    return sections(`${title} has no evaluations that match.`, whoIsCounted);
  }
  const [, , mean, passRate] = summaryCells(stats);
  return sections(
    `${title}, with 95% intervals`,
    fields({
      Judged: `${stats.count}${stats.reused > 0 ? `, ${stats.reused} of them reused` : ""}`,
      Failed: `${stats.failed}${stats.failed > 0 ? ` (${percent(stats.failedShare)}), in no mean` : ""}`,
      "Mean score": mean,
      "Pass rate": passRate,
      Cost: stats.cost ? stats.cost.toPrecision(4) : undefined,
    }),
    table(
      ["Criterion", "n", "Mean", "95% interval"],
      stats.criteria.map(({ key, n, meanScore, interval }) => [
        key,
        n,
        score(meanScore),
        range(interval),
      ]),
    ),
    stats.groups.length > 0 &&
      summaryTable(
        groupBy,
        stats.groups.map((group) => [group.value, group]),
      ),
    stats.moreGroups && `Only the commonest ${count(stats.groups.length, "value")} are shown.`,
    whoIsCounted,
  );
}

function driftCell(drift: RubricDrift): Cell {
  const { alert, undecided, score, passRate, criteria, failedShare, agentFailedShare } = drift;
  if (!alert) return undecided ? null : "steady";
  const alerts = [
    [score, passRate, ...criteria].some((one) => one.alert) && "dropped",
    failedShare.alert && "more could not be judged",
    agentFailedShare.alert && "more runs left no reply",
  ];
  return paint("red", alerts.filter(Boolean).join(", "));
}

export function describeOverview({ from, population, items, nextCursor }: Overview): string {
  const since = `since ${from.slice(0, 10)}`;
  if (items.length === 0) return `No named rubric has been used ${since}.`;
  return sections(
    `Evaluations ${since}, with 95% intervals`,
    table(
      ["Rubric", ...SUMMARY_HEADERS, "Drift"],
      items.map((item) => [cohortName(item.rubric), ...summaryCells(item), driftCell(item.drift)]),
    ),
    nextCursor && "More rubrics are in use. Name one to see it.",
    wrap(population.description),
  );
}
