// How often drift alerts when nothing changed, and when one criterion fell by 0.1.
// Usage: node scripts/run.js bench/drift-alarms.ts
import { driftBetween } from "../src/stats/drift.ts";
import { seededRandom } from "../src/stats/random.ts";
import { clusteredSums, type Sums } from "../src/stats/sums.ts";
import { noisyScore, percentTrue, times } from "./support/simulation.ts";

const RUNS = 2000;
const TYPICAL = { before: 200, after: 200, criteria: 5, repeats: 1, steps: 4, quality: 0.7 };
const SCENARIOS = {
  "200 subjects a period, 5 criteria": TYPICAL,
  "1 criterion": { ...TYPICAL, criteria: 1 },
  "20 criteria": { ...TYPICAL, criteria: 20 },
  "10 subjects a period": { ...TYPICAL, before: 10, after: 10 },
  "40 subjects, each judged 5 times": { ...TYPICAL, before: 40, after: 40, repeats: 5 },
  "pass or fail at 0.9, 10 then 200": { ...TYPICAL, before: 10, steps: 1, quality: 0.9 },
  "pass or fail at 0.9, 200 then 10": { ...TYPICAL, after: 10, steps: 1, quality: 0.9 },
};

const random = seededRandom("drift");

function alerts(scenario: typeof TYPICAL, drop: number): boolean {
  const { before, after, criteria, repeats, steps, quality } = scenario;
  const period = (subjects: number, mean: number): Sums =>
    clusteredSums(
      times(subjects, () => {
        const own = mean + (random() * 2 - 1) * (1 - quality);
        return times(repeats, () => noisyScore(own, steps, random));
      }),
    );
  // With no threshold, the interval alone has to keep noise out.
  const rule = { threshold: 0, comparisons: criteria };
  return times(criteria, (index) => (index === 0 ? quality - drop : quality)).some(
    (mean) => driftBetween(period(before, quality), period(after, mean), rule).alert,
  );
}

console.log(`${RUNS} runs each`);
console.table(
  Object.entries(SCENARIOS).map(([name, scenario]) => ({
    scenario: name,
    "false alarms": percentTrue(times(RUNS, () => alerts(scenario, 0))),
    "drop caught": percentTrue(times(RUNS, () => alerts(scenario, 0.1))),
  })),
);
