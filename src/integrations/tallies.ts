// Counts of evaluations by how they ended, as a summary or an alert tells them.

import type { AlertReport, Counting, Standing, Tally } from "../api/sinks.ts";
import type { Links } from "./links.ts";

export const COUNTED: Record<Counting, Standing[]> = {
  both: ["failure", "partlyJudged", "notJudged"],
  failures: ["failure"],
  couldNotJudge: ["partlyJudged", "notJudged"],
};

/** Filters of the list of evaluations. A withdrawn verdict keeps its outcome, and is left out. */
export const NOT_PASSED = { passed: "false", status: "Submitted" };
export const NOT_JUDGED = { status: "Failed" };

function only(tallies: Tally[], standings: Standing[]): Tally[] {
  return tallies.filter(({ standing }) => standings.includes(standing));
}

export function totalOf(tallies: Tally[], standings?: Standing[]): number {
  return (standings ? only(tallies, standings) : tallies).reduce(
    (sum, { count }) => sum + count,
    0,
  );
}

/** No one filter of the list takes both. A verdict that was partly judged is listed as not passed. */
export function listsOf(
  tallies: Tally[],
  links: Links,
): { notPassed?: string; notJudged?: string } {
  const listOf = (standings: Standing[], query: Record<string, string>): string | undefined => {
    const some = only(tallies, standings);
    return some.length > 0 ? links.list(some, query) : undefined;
  };
  return {
    notPassed: listOf(["failure", "partlyJudged"], NOT_PASSED),
    notJudged: listOf(["notJudged"], NOT_JUDGED),
  };
}

/** The `data` of a webhook's `alert.fired` or `alert.cleared`. */
export function alertData({ tallies, ...report }: AlertReport, links: Links): object {
  const countsOf = (some: Tally[]): object => ({
    failures: totalOf(some, COUNTED.failures),
    couldNotJudge: totalOf(some, COUNTED.couldNotJudge),
  });
  const rubrics = [...Map.groupBy(tallies, ({ rubricKey }) => rubricKey)].map(([key, some]) => ({
    key,
    ...countsOf(some),
  }));
  return { ...report, ...countsOf(tallies), rubrics, links: listsOf(tallies, links) };
}
