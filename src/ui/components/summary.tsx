import type { FC } from "hono/jsx";
import type { PopulationShown } from "../../api/statistics.ts";
import { leftOutOf, type Summary } from "../../stats/summary.ts";
import { count, decimal, money, NONE, percent, range } from "../format.ts";
import { withQuery } from "../page.tsx";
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
      note: `${count(failed)} of ${count(summary.count + failed)} subjects`,
    },
    {
      name: "Cost",
      value: cost === null ? NONE : money(cost),
      note: cost === null ? "No price known" : "Where prices are known",
    },
  ];
}

export const LeftOut: FC<{ of: Summary }> = ({ of }) => {
  const sentences = leftOutOf(of);
  return sentences.length > 0 ? <p class="note">{sentences.join(" ")}</p> : null;
};

export const Periods: FC<{ url: URL; days: number }> = ({ url, days }) => (
  <Tabs
    small
    label="Period"
    active={`${days} days`}
    tabs={[7, 30, 90].map((n) => [`${n} days`, withQuery(url, { days: n, cursor: null })])}
  />
);

/** Says which population a page's figures count, and links to the others. */
export const Counted: FC<{ url: URL; population: PopulationShown }> = ({ url, population }) => {
  const choices = {
    Traffic: { purpose: null, evaluator: null },
    Tests: { purpose: "Test", evaluator: null },
    Labels: { purpose: null, evaluator: "Human" },
  };
  const isShown = (choice: Record<string, string | null>): boolean =>
    Object.entries(choice).every(([name, value]) => url.searchParams.get(name) === value);
  return (
    <div class="row">
      <Tabs
        small
        label="Who is counted"
        active={Object.entries(choices).find(([, choice]) => isShown(choice))?.[0] ?? ""}
        tabs={Object.entries(choices).map(([name, choice]) => [
          name,
          withQuery(url, { ...choice, cursor: null }),
        ])}
      />
      <p class="note">{population.description}</p>
    </div>
  );
};
