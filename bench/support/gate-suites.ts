// Simulated suites, and the gate's decision on them.
import { mean } from "simple-statistics";
import { reaches } from "../../src/stats/numbers.ts";
import type { Random } from "../../src/stats/random.ts";
import { type CaseVerdict, compareRuns } from "../../src/stats/run-comparison.ts";
import { decideRun } from "../../src/stats/run-decision.ts";
import { noisyScore, times } from "./simulation.ts";

/** Draws one verdict on a case, which is known by its index and its place from 0 to 1. */
export type Product = (random: Random, place: number, index: number) => CaseVerdict;

export interface Size {
  cases: number;
  /** Of the baseline, then of the run. */
  repeats: readonly [number, number];
}

const THRESHOLD = 0.6;

export function verdictOf(score: number, gatesFailed: boolean[] = []): CaseVerdict {
  return {
    score,
    passed: reaches(score, THRESHOLD) && !gatesFailed.includes(true),
    criteria: gatesFailed.map((gateFailed, at) => ({ key: `g${at}`, score: null, gateFailed })),
  };
}

export const passOrFail = (chance: number, random: Random): CaseVerdict =>
  verdictOf(Number(random() < chance));

/** Qualities from 0.3 to 0.9. A verdict's standard deviation is 0.13 at 12 steps, and 0.20 at 5. */
export function graded(steps: number, drop = 0): Product {
  return (random, place) => verdictOf(noisyScore(0.3 + 0.6 * place - drop, steps, random));
}

/** Gates that weigh nothing in the score, so that every test has a chance of its own to err. */
function gated(gates: number, failing: number): Product {
  return (random) =>
    verdictOf(
      noisyScore(0.75, 12, random),
      times(gates, () => random() < failing),
    );
}

export const UNCHANGED: Record<string, Product> = {
  "graded, noise 0.13": graded(12),
  "graded, noise 0.20": graded(5),
  "graded, all at the threshold": (random) => verdictOf(THRESHOLD + (random() - 0.5) * 0.4),
  "pass or fail, 95% pass": (random) => passOrFail(0.95, random),
  "pass or fail, all a coin's toss": (random) => passOrFail(0.5, random),
  "pass or fail, one in five flaky": (random, _, index) => passOrFail(index % 5 ? 1 : 0.5, random),
  "a gate that fails 10%": gated(1, 0.1),
  "a gate that fails 50%": gated(1, 0.5),
  "four gates that each fail 10%": gated(4, 0.1),
};

/** Whether the gate fails one run of `after` against one of `before`. */
function fails(
  { cases, repeats }: Size,
  [before, after]: readonly [Product, Product],
  random: Random,
): boolean {
  const pairs = times(cases, (index) => {
    const place = (index + 0.5) / cases;
    return {
      id: String(index),
      baseline: times(repeats[0], () => before(random, place, index)),
      current: times(repeats[1], () => after(random, place, index)),
    };
  });
  const comparison = compareRuns(pairs);
  const judged = pairs.map(({ id, current }) => ({
    name: id,
    critical: false,
    unjudged: 0,
    verdicts: current.map(({ score, passed = null }) => ({ score, passed })),
  }));
  const { outcome } = decideRun(judged, {}, { comparison, unjudged: 0 });
  return outcome !== "Passed";
}

export function shareFailed(
  runs: number,
  size: Size,
  products: readonly [Product, Product],
  random: Random,
): number {
  return mean(times(runs, () => Number(fails(size, products, random))));
}
