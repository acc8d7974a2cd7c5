// How often drift alerts when nothing changed, and when one criterion fell by 0.1.
// Usage: node scripts/run.js bench/drift-alarms.ts
import { mean } from "simple-statistics";
import { rubricDrift } from "../src/stats/drift.ts";
import { seededRandom } from "../src/stats/random.ts";
import { sumsOf, sumsOfHits } from "../src/stats/sums.ts";
import type { Tally } from "../src/stats/tally.ts";
import { noisyScore, percentTrue, times } from "./support/simulation.ts";

const RUNS = 1000;
const TYPICAL = { before: 200, after: 200, criteria: 5, steps: 4, quality: 0.7, failing: 0 };
const SCENARIOS = {
  "200 subjects a period, 5 criteria": TYPICAL,
  "1 criterion": { ...TYPICAL, criteria: 1 },
  "20 criteria": { ...TYPICAL, criteria: 20 },
  "10 subjects a period": { ...TYPICAL, before: 10, after: 10 },
  "1,000 subjects": { ...TYPICAL, before: 1000, after: 1000 },
  "a tenth Failed, and a tenth with no reply": { ...TYPICAL, failing: 0.1 },
  "pass or fail at 0.9, 10 then 200": { ...TYPICAL, before: 10, steps: 1, quality: 0.9 },
  "pass or fail at 0.9, 200 then 10": { ...TYPICAL, after: 10, steps: 1, quality: 0.9 },
};
type Scenario = typeof TYPICAL;

const random = seededRandom("drift");

/** The first criterion is lowered by `drop`. */
function period(scenario: Scenario, subjects: number, drop: number): Tally {
  const { criteria, steps, quality, failing } = scenario;
  const lots = times(subjects, random);
  const share = (from: number): number =>
    lots.filter((lot) => lot >= from * failing && lot < (from + 1) * failing).length;
  const [failed, agentFailed] = [share(0), share(1)];
  const verdicts = times(subjects - failed - agentFailed, () =>
    times(criteria, (at) => {
      const level = quality + (random() * 2 - 1) * (1 - quality);
      return noisyScore(level - (at ? 0 : drop), steps, random);
    }),
  );
  const ofCriterion = (at: number): number[] => verdicts.map((scores) => scores[at] ?? 0);
  return new Map([
    ["judged", sumsOfHits(0, verdicts.length)],
    ["failed", sumsOfHits(0, failed)],
    ["agentFailed", sumsOfHits(0, agentFailed)],
    ["pass", sumsOf(verdicts.map((scores) => Number(mean(scores) >= 0.6)))],
    ["score", sumsOf(verdicts.map(mean))],
    ...times(criteria, (at) => [`criterion:${at}`, sumsOf(ofCriterion(at))] as const),
  ]);
}

function alerts(scenario: Scenario, drop: number): boolean {
  const previous = period(scenario, scenario.before, 0);
  const current = period(scenario, scenario.after, drop);
  // With no threshold, the interval alone has to keep noise out.
  return rubricDrift(previous, current, times(scenario.criteria, String), 0).alert;
}

console.log(`${RUNS} runs each`);
console.table(
  Object.entries(SCENARIOS).map(([name, scenario]) => ({
    scenario: name,
    "false alarms": percentTrue(times(RUNS, () => alerts(scenario, 0))),
    "drop caught": percentTrue(times(RUNS, () => alerts(scenario, 0.1))),
  })),
);
