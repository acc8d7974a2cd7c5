import { mean, sumSimple } from "simple-statistics";
import { z } from "zod";
import { round } from "./numbers.ts";
import {
  Change,
  changeOf,
  isPaired,
  type Repeats,
  rateChangeOf,
  type Test,
} from "./paired-change.ts";

const Breakage = z.object({
  broken: z.array(z.string()).describe("Cases whose own repeats show that they pass less often."),
  fixed: z.array(z.string()),
  verdict: Change.shape.verdict.describe("Whether either outweighs the other beyond chance."),
});
type Breakage = z.infer<typeof Breakage>;

/** The p-value at which one case is evidence. Three passes, then three failures, just reach it. */
const SIGNIFICANT = 0.05;
const NEGLIGIBLE = 1e-12;

/** The chance of each amount of evidence, in whole bits. Evidence of breaking is negative. */
type Chances = Map<number, number>;

function choose(from: number, taken: number): number {
  let ways = taken > from || taken < 0 ? 0 : 1;
  for (let step = 1; step <= taken; step++) ways *= (from - taken + step) / step;
  return ways;
}

/**
 * Fisher's exact test of one case: the evidence seen, and its distribution if the case's verdicts
 * were dealt at random between the two runs.
 */
function evidenceOf({ baseline, current }: Repeats): { seen: number; chances: Chances } {
  const size = baseline.length + current.length;
  const passes = sumSimple(baseline) + sumSimple(current);
  const dealings = Array.from(
    { length: current.length + 1 },
    (_, now) =>
      (choose(passes, now) * choose(size - passes, current.length - now)) /
      choose(size, current.length),
  );
  const bits = (tail: number[]): number => {
    const chance = sumSimple(tail);
    return round(chance) > SIGNIFICANT ? 0 : Math.round(-Math.log2(chance));
  };
  const evidence = (now: number): number =>
    bits(dealings.slice(now)) - bits(dealings.slice(0, now + 1));
  const chances: Chances = new Map();
  for (const [now, chance] of dealings.entries()) {
    if (chance > 0) chances.set(evidence(now), (chances.get(evidence(now)) ?? 0) + chance);
  }
  return { seen: evidence(sumSimple(current)), chances };
}

function added(a: Chances, b: Chances): Chances {
  const sums: Chances = new Map();
  for (const [first, ofFirst] of a) {
    if (ofFirst < NEGLIGIBLE) continue;
    for (const [second, ofSecond] of b) {
      sums.set(first + second, (sums.get(first + second) ?? 0) + ofFirst * ofSecond);
    }
  }
  return sums;
}

/** Whether a case has repeats enough to show by itself that it broke. */
function canShowBreaking({ baseline, current }: Repeats): boolean {
  return round(1 / choose(baseline.length + current.length, current.length)) <= SIGNIFICANT;
}

/**
 * Finds the few cases that broke outright, which flaky cases can hide in a pass rate. Only cases
 * whose own repeats are significant count, and the p-value of their summed evidence is exact.
 */
function breakageOf(
  passes: readonly (Repeats & { id: string })[],
  { falseAlarms, tolerance }: Test,
): Breakage {
  const paired = passes.filter(isPaired);
  const cases = paired.filter(canShowBreaking).map((one) => ({ id: one.id, ...evidenceOf(one) }));
  const broken = cases.filter(({ seen }) => seen < 0).map(({ id }) => id);
  const fixed = cases.filter(({ seen }) => seen > 0).map(({ id }) => id);
  if (cases.length === 0) return { broken, fixed, verdict: "inconclusive" };
  const total = sumSimple(cases.map(({ seen }) => seen));
  const direction = Math.sign(total);
  if (round((direction * (fixed.length - broken.length)) / paired.length) <= tolerance) {
    return { broken, fixed, verdict: "unchanged" };
  }
  const chances = cases
    .map((one) => one.chances)
    .filter(({ size }) => size > 1)
    .reduce(added, new Map([[0, 1]]));
  const asExtreme = [...chances].filter(([sum]) => direction * (sum - total) >= 0);
  if (sumSimple(asExtreme.map(([, chance]) => chance)) > falseAlarms) {
    return { broken, fixed, verdict: "unchanged" };
  }
  return { broken, fixed, verdict: total < 0 ? "regression" : "improvement" };
}

/** One verdict on a case. Outputs that could not be judged are left out. */
export interface CaseVerdict {
  /** Null for a failure in which nothing was scored. */
  score: number | null;
  passed?: boolean | null;
  /** `gateFailed` is left out for a criterion that is no gate. */
  criteria?: readonly { key: string; score: number | null; gateFailed?: boolean }[];
}

/** A case with its repeats in each run. One that lacks a side is counted as unpaired. */
interface PairedCase {
  id: string;
  baseline: readonly CaseVerdict[];
  current: readonly CaseVerdict[];
}

const MovedCase = z.object({
  id: z.string(),
  baseline: z.number(),
  current: z.number(),
  difference: z.number(),
  flipped: z.enum(["broken", "fixed"]).nullable().describe("By the majority of its repeats."),
});
type MovedCase = z.infer<typeof MovedCase>;

export const RunComparison = z
  .object({
    score: Change,
    passRate: Change,
    gates: z
      .array(Change.extend({ key: z.string().nullable().describe("Null for all gates at once.") }))
      .describe("The share of verdicts that meet each gate that some fail. Largest drop first."),
    breakage: Breakage,
    criteria: z.array(Change.extend({ key: z.string() })).describe("Largest drop first."),
    moved: z.array(MovedCase).describe("Cases whose score or pass changed, largest drop first."),
    unpaired: z.array(z.string()).describe("Cases with a score in only one run."),
  })
  .meta({ id: "RunComparison" });
export type RunComparison = z.infer<typeof RunComparison>;

// How often each test may fail a run that has not changed. The shares add up to less than the
// promised 5%, since counts of failures are discrete and a test can overshoot its share.
const FOR_SCORE = 0.025;
const FOR_FAILURES = 0.02;
// Where these two tests apply, their shares come out of FOR_FAILURES. The pass rate has the rest.
const FOR_GATES = 0.012;
const FOR_BREAKAGE = 0.003;

type Measure = (verdict: CaseVerdict) => number | null;
type Criterion = NonNullable<CaseVerdict["criteria"]>[number];

const scoreOf: Measure = ({ score }) => score;
const passOf: Measure = ({ passed }) => (typeof passed === "boolean" ? Number(passed) : null);
const gateMet = ({ gateFailed }: Criterion): number | null =>
  gateFailed === undefined ? null : Number(!gateFailed);
const allGatesMet: Measure = ({ criteria = [] }) => {
  const met = criteria.flatMap((criterion) => gateMet(criterion) ?? []);
  return met.length > 0 ? Math.min(...met) : null;
};
const largestDropFirst = (a: Change, b: Change): number =>
  (a.difference ?? 0) - (b.difference ?? 0);

function repeatsOf({ baseline, current }: PairedCase, measure: Measure): Repeats {
  const values = (verdicts: readonly CaseVerdict[]): number[] =>
    verdicts.flatMap((verdict) => measure(verdict) ?? []);
  return { baseline: values(baseline), current: values(current) };
}

function byCriterion(
  cases: readonly PairedCase[],
  measure: (criterion: Criterion) => number | null,
): [key: string, cases: Repeats[]][] {
  const byKey = new Map<string, Map<PairedCase, Repeats>>();
  for (const pair of cases) {
    for (const side of ["baseline", "current"] as const) {
      for (const criterion of pair[side].flatMap((verdict) => verdict.criteria ?? [])) {
        const value = measure(criterion);
        if (value === null) continue;
        const byCase = byKey.get(criterion.key) ?? new Map<PairedCase, Repeats>();
        const repeats = byCase.get(pair) ?? { baseline: [], current: [] };
        repeats[side].push(value);
        byKey.set(criterion.key, byCase.set(pair, repeats));
      }
    }
  }
  return Array.from(byKey, ([key, byCase]) => [key, [...byCase.values()]]);
}

function criterionChanges(
  cases: readonly PairedCase[],
  tolerance: number,
): RunComparison["criteria"] {
  const criteria = byCriterion(cases, ({ score }) => score);
  const test = { falseAlarms: FOR_SCORE / criteria.length, tolerance };
  return criteria.map(([key, own]) => ({ key, ...changeOf(own, test) })).sort(largestDropFirst);
}

/**
 * Tests each gate by itself, so that mending one cannot hide breaking another, and then all gates
 * at once. A gate that no case fails can raise no false alarm, and so gets no share of FOR_GATES.
 */
function gateChanges(cases: readonly PairedCase[], tolerance: number): RunComparison["gates"] {
  const failing = byCriterion(cases, gateMet).filter(([, own]) =>
    own.some(({ baseline, current }) => baseline.includes(0) || current.includes(0)),
  );
  const several = failing.length > 1;
  const falseAlarms = several ? FOR_GATES / 2 : FOR_GATES;
  const each = failing.map(([key, own]) => ({
    key,
    ...rateChangeOf(own, { falseAlarms: falseAlarms / failing.length, tolerance }),
  }));
  if (!several) return each;
  const together = cases.map((pair) => repeatsOf(pair, allGatesMet));
  return [{ key: null, ...rateChangeOf(together, { falseAlarms, tolerance }) }, ...each].sort(
    largestDropFirst,
  );
}

function movement(pair: PairedCase): MovedCase {
  const scores = repeatsOf(pair, scoreOf);
  const passes = repeatsOf(pair, passOf);
  const [baseline, current] = [mean(scores.baseline), mean(scores.current)];
  const turn = isPaired(passes)
    ? Number(mean(passes.current) > 0.5) - Number(mean(passes.baseline) > 0.5)
    : 0;
  return {
    id: pair.id,
    baseline: round(baseline),
    current: round(current),
    difference: round(current - baseline),
    flipped: turn === 0 ? null : turn < 0 ? "broken" : "fixed",
  };
}

/**
 * Compares a run with its baseline, case by case. A change counts when its interval excludes zero
 * and it is larger than `tolerance`. Fail on a regression in any of `score`, `passRate`, `gates`
 * and `breakage`: together they fail at most 5% of unchanged runs. `criteria` only explain.
 */
export function compareRuns(cases: readonly PairedCase[], tolerance = 0): RunComparison {
  const paired = cases.filter(isPaired);
  const isScored = (pair: PairedCase): boolean => isPaired(repeatsOf(pair, scoreOf));
  const scores = paired.map((pair) => repeatsOf(pair, scoreOf));
  const passes = paired.map((pair) => ({ id: pair.id, ...repeatsOf(pair, passOf) }));
  const gates = gateChanges(paired, tolerance);
  const taken =
    (gates.length > 0 ? FOR_GATES : 0) + (passes.some(canShowBreaking) ? FOR_BREAKAGE : 0);
  return {
    score: changeOf(scores, { falseAlarms: FOR_SCORE, tolerance }),
    passRate: rateChangeOf(passes, { falseAlarms: FOR_FAILURES - taken, tolerance }),
    gates,
    breakage: breakageOf(passes, { falseAlarms: FOR_BREAKAGE, tolerance }),
    criteria: criterionChanges(paired, tolerance),
    moved: paired
      .filter(isScored)
      .map(movement)
      .filter(({ difference, flipped }) => difference !== 0 || flipped !== null)
      .sort((a, b) => a.difference - b.difference),
    unpaired: cases.filter((pair) => !isScored(pair)).map(({ id }) => id),
  };
}
