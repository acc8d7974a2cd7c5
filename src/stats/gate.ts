import { mean } from "simple-statistics";
import { z } from "zod";
import {
  type Difference,
  detectableChange,
  differenceInterval,
  pairedDifference,
  unpairedDifference,
} from "./difference.ts";
import { Interval } from "./intervals.ts";
import { round } from "./numbers.ts";
import { sumsOf } from "./sums.ts";

/** One scored verdict. Leave out those that could not be judged. */
export interface CaseVerdict {
  score: number;
  passed?: boolean | null;
  criteria?: readonly { key: string; score: number | null }[];
}

/** A case with its repeats in each run. One that lacks a side is counted as unpaired. */
export interface PairedCase {
  id: string;
  baseline: readonly CaseVerdict[];
  current: readonly CaseVerdict[];
}

export const Change = z
  .object({
    n: z.number().describe("Cases scored in both runs."),
    baseline: z.number().nullable(),
    current: z.number().nullable(),
    difference: z.number().nullable().describe("Current minus baseline."),
    interval: Interval.nullable(),
    detectable: z
      .number()
      .nullable()
      .describe("The smallest true change that these cases would show four times in five."),
    verdict: z.enum(["regression", "improvement", "unchanged", "inconclusive"]),
  })
  .meta({ id: "Change" });
export type Change = z.infer<typeof Change>;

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
    criteria: z.array(Change.extend({ key: z.string() })).describe("Largest drop first."),
    moved: z.array(MovedCase).describe("Cases whose score or pass changed, largest drop first."),
    unpaired: z.array(z.string()).describe("Cases with a score in only one run."),
  })
  .meta({ id: "RunComparison" });
export type RunComparison = z.infer<typeof RunComparison>;

/** However quiet the judge, four cases must flip to show. Expecting 5.5, they do four times in five. */
const FEWEST_FLIPS = 5.5;

type Repeats = Record<"baseline" | "current", number[]>;
type Measure = (verdict: CaseVerdict) => number | null;

const scoreOf: Measure = ({ score }) => score;
const passOf: Measure = ({ passed }) => (typeof passed === "boolean" ? Number(passed) : null);
const isPaired = ({ baseline, current }: Record<keyof Repeats, readonly unknown[]>): boolean =>
  baseline.length > 0 && current.length > 0;

function repeatsOf({ baseline, current }: PairedCase, measure: Measure): Repeats {
  const values = (verdicts: readonly CaseVerdict[]): number[] =>
    verdicts.flatMap((verdict) => measure(verdict) ?? []);
  return { baseline: values(baseline), current: values(current) };
}

function differenceOf(cases: readonly Repeats[]): Difference | null {
  const [only] = cases;
  // A lone case has nothing but its own repeats to measure noise by.
  if (only && cases.length === 1) {
    return unpairedDifference(sumsOf(only.current), sumsOf(only.baseline));
  }
  return pairedDifference(cases.map(({ baseline, current }) => mean(current) - mean(baseline)));
}

function changeOf(all: readonly Repeats[], tolerance: number, comparisons = 1): Change {
  const cases = all.filter(isPaired);
  const unknown = { interval: null, detectable: null, verdict: "inconclusive" } as const;
  if (cases.length === 0) {
    return { n: 0, baseline: null, current: null, difference: null, ...unknown };
  }
  const baseline = mean(cases.map((repeats) => mean(repeats.baseline)));
  const current = mean(cases.map((repeats) => mean(repeats.current)));
  const means = {
    n: cases.length,
    baseline: round(baseline),
    current: round(current),
    difference: round(current - baseline),
  };
  const difference = differenceOf(cases);
  if (!difference) return { ...means, ...unknown };
  const interval = differenceInterval(difference, comparisons);
  const detectable = detectableChange(difference);
  const measured = { ...means, interval, detectable: detectable > 1 ? null : detectable };
  if (Math.abs(means.difference) > tolerance && (interval.high < 0 || interval.low > 0)) {
    return { ...measured, verdict: interval.high < 0 ? "regression" : "improvement" };
  }
  return { ...measured, verdict: measured.detectable === null ? "inconclusive" : "unchanged" };
}

function criterionChanges(
  cases: readonly PairedCase[],
  tolerance: number,
): RunComparison["criteria"] {
  const byKey = new Map<string, Map<PairedCase, Repeats>>();
  for (const pair of cases) {
    for (const side of ["baseline", "current"] as const) {
      for (const { key, score } of pair[side].flatMap((verdict) => verdict.criteria ?? [])) {
        if (score === null) continue;
        const byCase = byKey.get(key) ?? new Map<PairedCase, Repeats>();
        const repeats = byCase.get(pair) ?? { baseline: [], current: [] };
        repeats[side].push(score);
        byKey.set(key, byCase.set(pair, repeats));
      }
    }
  }
  return [...byKey]
    .map(([key, byCase]) => ({ key, ...changeOf([...byCase.values()], tolerance, byKey.size) }))
    .sort((a, b) => (a.difference ?? 0) - (b.difference ?? 0));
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
 * Compares a run with its baseline, case by case. Repeats are averaged first, so they quieten a
 * case without giving it more say. A change counts when its interval excludes zero and it is larger
 * than `tolerance`. Gate on one verdict, `score.verdict` or `passRate.verdict`: failing on either
 * raises the rate of false alarms.
 */
export function compareRuns(cases: readonly PairedCase[], tolerance = 0): RunComparison {
  const paired = cases.filter(isPaired);
  const change = (measure: Measure): Change =>
    changeOf(
      paired.map((pair) => repeatsOf(pair, measure)),
      tolerance,
    );
  const passRate = change(passOf);
  passRate.detectable &&= round(
    Math.min(1, Math.max(passRate.detectable, FEWEST_FLIPS / passRate.n)),
  );
  return {
    score: change(scoreOf),
    passRate,
    criteria: criterionChanges(paired, tolerance),
    moved: paired
      .map(movement)
      .filter(({ difference, flipped }) => difference !== 0 || flipped !== null)
      .sort((a, b) => a.difference - b.difference),
    unpaired: cases.filter((pair) => !isPaired(pair)).map(({ id }) => id),
  };
}
