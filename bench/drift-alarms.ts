// How often drift alerts when nothing changed, and when one criterion fell by 0.1.
// Usage: node scripts/run.js bench/drift-alarms.ts
import { mean } from "simple-statistics";
import { rubricDrift } from "../src/stats/drift.ts";
import { seededRandom } from "../src/stats/random.ts";
import { POOLS, pooledSums, subjectSums } from "../src/stats/sums.ts";
import type { Tally } from "../src/stats/tally.ts";
import { noisyScore, percentTrue, times } from "./support/simulation.ts";

const RUNS = 1000;
const TYPICAL = {
  before: 200,
  after: 200,
  criteria: 5,
  repeats: 1,
  steps: 4,
  quality: 0.7,
  pooled: false,
};
const REPEATED = { ...TYPICAL, before: 40, after: 40, repeats: 5 };
const SCENARIOS = {
  "200 subjects a period, 5 criteria": TYPICAL,
  "1 criterion": { ...TYPICAL, criteria: 1 },
  "20 criteria": { ...TYPICAL, criteria: 20 },
  "10 subjects a period": { ...TYPICAL, before: 10, after: 10 },
  "40 subjects, each judged 5 times": REPEATED,
  "the same, pooled": { ...REPEATED, pooled: true },
  "1,000 subjects, pooled": { ...TYPICAL, before: 1000, after: 1000, pooled: true },
  "pass or fail at 0.9, 10 then 200": { ...TYPICAL, before: 10, steps: 1, quality: 0.9 },
  "pass or fail at 0.9, 200 then 10": { ...TYPICAL, after: 10, steps: 1, quality: 0.9 },
};
type Scenario = typeof TYPICAL;

const random = seededRandom("drift");

/** The overall score, then each criterion. The first criterion is lowered by `drop`. */
function period(scenario: Scenario, subjects: number, drop: number): Tally {
  const { criteria, repeats, steps, quality, pooled } = scenario;
  const names = ["score", ...times(criteria, (index) => `criterion:${index}`)];
  const measures = names.map((name) => ({
    name,
    clusters: times(pooled ? POOLS : subjects, () => ({ size: 0, total: 0 })),
  }));
  for (let subject = 0; subject < subjects; subject++) {
    const place = pooled ? Math.floor(random() * POOLS) : subject;
    const own = times(criteria, () => quality + (random() * 2 - 1) * (1 - quality));
    for (let repeat = 0; repeat < repeats; repeat++) {
      const scores = own.map((level, at) => noisyScore(level - (at ? 0 : drop), steps, random));
      [mean(scores), ...scores].forEach((score, at) => {
        const cluster = measures[at]?.clusters[place];
        if (!cluster) return;
        cluster.size += 1;
        cluster.total += score;
      });
    }
  }
  return new Map(
    measures.map(({ name, clusters }) => {
      const sums = (pooled ? pooledSums : subjectSums)(clusters);
      return [name, { n: sums.n, total: sums.sum, sums }];
    }),
  );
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
