import { expect, it } from "vitest";
import { describeOverview } from "../../../src/cli/reports/stats.ts";
import { printable } from "../../../src/cli/terminal/text.ts";
import { rubricDrift } from "../../../src/stats/drift.ts";
import { summarise } from "../../../src/stats/summary.ts";

const ALERT = { alert: true };

it.each([
  [{ score: ALERT }, "dropped"],
  [{ passRate: ALERT }, "dropped"],
  [{ criteria: [ALERT] }, "dropped"],
  [{ failedShare: ALERT }, "more could not be judged"],
  [{ agentFailedShare: ALERT }, "more runs left no reply"],
  [{ score: ALERT, failedShare: ALERT }, "dropped, more could not be judged"],
])("the overview says what a drift alert is about: %j", (alerts, words) => {
  const drift = { ...rubricDrift(undefined, undefined, [], 0.05), ...ALERT, ...alerts };
  const items = [{ ...summarise(undefined), rubric: { key: "polite", major: 1 }, drift }];
  const text = describeOverview({ from: "2026-03-01", population: { description: "" }, items });
  const row = printable(text)
    .split("\n")
    .find((line) => line.startsWith("polite"));
  expect(row.split(/ {2,}/).at(-1)).toBe(words);
});
