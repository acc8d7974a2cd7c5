import type { FC } from "hono/jsx";
import type { Summary } from "../../stats/summary.ts";
import { count, decimal, money, NONE, percent, range } from "../format.ts";
import { withQuery } from "../links.ts";
import type { Stat } from "./facts.tsx";
import { Tabs } from "./layout.tsx";

export function summaryStats(summary: Summary): Stat[] {
  const { passRate, meanScore, failedShare, intervals, n, failed, cost } = summary;
  const basis = (measure: "passRate" | "meanScore", format = decimal): string =>
    n[measure] === 0
      ? "No verdicts"
      : `${range(intervals[measure], format)}, n = ${count(n[measure])}`;
  return [
    { name: "Pass rate", value: percent(passRate), note: basis("passRate", percent) },
    { name: "Mean score", value: decimal(meanScore), note: basis("meanScore") },
    {
      name: "Could not judge",
      value: percent(failedShare),
      note: `${count(failed)} of ${count(summary.count + failed)} evaluations`,
    },
    {
      name: "Cost",
      value: cost === null ? NONE : money(cost),
      note: cost === null ? "No price known" : "Where prices are known",
    },
  ];
}

export const Periods: FC<{ url: URL; days: number }> = ({ url, days }) => (
  <Tabs
    small
    label="Period"
    active={`${days} days`}
    tabs={[7, 30, 90].map((n) => [`${n} days`, withQuery(url, { days: n, cursor: null })])}
  />
);
