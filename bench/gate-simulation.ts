// How often the gate fails a run that did not change, and one that fell by 0.1.
// Usage: node scripts/run.js bench/gate-simulation.ts
import { mean } from "simple-statistics";
import { type CaseVerdict, compareRuns } from "../src/stats/gate.ts";
import { seededRandom } from "../src/stats/random.ts";
import { noisyScore, percentTrue, times } from "./support/simulation.ts";

const RUNS = 2000;
const SCENARIOS = [
  { cases: 100, steps: 12, repeats: 1 },
  { cases: 100, steps: 5, repeats: 1 },
  { cases: 20, steps: 5, repeats: 1 },
  { cases: 20, steps: 5, repeats: 5 },
  { cases: 3, steps: 5, repeats: 1 },
];
const RULES = ["gate", "baseline's mean", "0.02 under it", "0.05 under it"];

const random = seededRandom("gate");

/** Whether each of the rules fails one simulated run. */
function failures(qualities: number[], steps: number, repeats: number, drop: number): boolean[] {
  const judge = (quality: number): CaseVerdict[] =>
    times(repeats, () => ({ score: noisyScore(quality, steps, random) }));
  const { verdict, difference } = compareRuns(
    qualities.map((quality, index) => ({
      id: String(index),
      baseline: judge(quality),
      current: judge(quality - drop),
    })),
  ).score;
  return [verdict === "regression", ...[0, 0.02, 0.05].map((slack) => (difference ?? 0) < -slack)];
}

console.log(`${RUNS} runs each. Cells: no-change runs failed / drops of 0.1 caught`);
console.table(
  SCENARIOS.map(({ cases, steps, repeats }) => {
    const qualities = times(cases, (index) => 0.3 + (0.6 * (index + 0.5)) / cases);
    const noise = Math.sqrt(mean(qualities.map((quality) => quality * (1 - quality))) / steps);
    const rate = (runs: boolean[][], rule: number): string =>
      percentTrue(runs.map((run) => run[rule] === true));
    const same = times(RUNS, () => failures(qualities, steps, repeats, 0));
    const worse = times(RUNS, () => failures(qualities, steps, repeats, 0.1));
    const cells = RULES.map((name, rule) => [name, `${rate(same, rule)} / ${rate(worse, rule)}`]);
    return { cases, repeats, noise: noise.toFixed(2), ...Object.fromEntries(cells) };
  }),
);
