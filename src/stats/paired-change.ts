import { mean, sumSimple } from "simple-statistics";
import { z } from "zod";
import { type Difference, pairedDifference } from "./difference.ts";
import { Interval } from "./intervals.ts";
import { clamp, round, tQuantile } from "./numbers.ts";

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
  .meta({ id: "ScoreChange" });
export type Change = z.infer<typeof Change>;

/** One measure of one case: its value on each repeat of each run. */
export type Repeats = Record<"baseline" | "current", number[]>;

export interface Test {
  /** How often a run that has not changed may be called a regression. */
  falseAlarms: number;
  tolerance: number;
}

/** Equal repeats do not prove a noiseless judge, so every verdict has at least this variance. */
const LEAST_VARIANCE = 0.035 ** 2;
/** The highest chance that noise turns a pass into a failure, reached at a pass rate of 0.5. */
const LIKELIEST_FLIP = 1 / 4;
const POWER = 0.8;

interface Noise extends Difference {
  skewness: number;
}

export function isPaired({
  baseline,
  current,
}: Record<keyof Repeats, readonly unknown[]>): boolean {
  return baseline.length > 0 && current.length > 0;
}

const differenceOf = ({ baseline, current }: Repeats): number => mean(current) - mean(baseline);

/**
 * If nothing changed, each of a case's verdicts could as well have fallen in the other run. These
 * are the exact moments of the case's difference over all such permutations. Each run's own
 * variance would mislead: a flaky case often passes twice, then fails twice, and would look
 * certain.
 */
function momentsOf({ baseline, current }: Repeats): Record<"second" | "third" | "least", number> {
  const all = [...baseline, ...current];
  const [size, centre] = [all.length, mean(all)];
  const central = (power: number): number => mean(all.map((value) => (value - centre) ** power));
  const scale = 1 / baseline.length + 1 / current.length;
  const imbalance = size > 2 ? (baseline.length - current.length) / (size - 2) : 0;
  return {
    second: (central(2) * scale * size) / (size - 1),
    third: (central(3) * scale ** 2 * size * imbalance) / (size - 1),
    least: LEAST_VARIANCE * scale,
  };
}

/** Estimates noise from repeats where there are any, so a real change is not taken for noise. */
function noiseOf(cases: readonly Repeats[], falseAlarms: number): Noise | null {
  const differences = cases.map(differenceOf);
  if (cases.every(({ baseline, current }) => baseline.length + current.length === 2)) {
    if (LIKELIEST_FLIP ** cases.length > falseAlarms) return null;
    const between = pairedDifference(differences);
    return between && { ...between, skewness: 0 };
  }
  // N verdicts cannot differ by over √(N − 1) standard errors, so too few can never be significant.
  const freedom = sumSimple(cases.map((one) => one.baseline.length + one.current.length - 1));
  if (Math.sqrt(freedom) <= tQuantile(1 - falseAlarms, Infinity)) return null;
  const moments = cases.map(momentsOf);
  const total = (name: keyof (typeof moments)[number]): number =>
    sumSimple(moments.map((one) => one[name]));
  const variance = Math.max(total("second"), total("least"));
  return {
    value: mean(differences),
    standardError: Math.sqrt(variance) / cases.length,
    degreesOfFreedom: Infinity,
    skewness: total("third") / variance ** 1.5,
  };
}

/** Runs with unequal repeats give noise a long tail, and that side is widened (Cornish–Fisher). */
function intervalOf({ value, standardError, skewness }: Noise, critical: number): Interval {
  const margin = (tail: number): number =>
    standardError * (critical + (Math.max(0, tail) * (critical ** 2 - 1)) / 6);
  return {
    low: round(clamp(value - margin(skewness), -1)),
    high: round(clamp(value + margin(-skewness), -1)),
  };
}

/** The mean change of the cases that both runs have. Each case counts once, however repeated. */
export function changeOf(all: readonly Repeats[], { falseAlarms, tolerance }: Test): Change {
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
  const noise = noiseOf(cases, falseAlarms);
  if (!noise) return { ...means, ...unknown };
  const critical = tQuantile(1 - falseAlarms, noise.degreesOfFreedom);
  const interval = intervalOf(noise, critical);
  const reach = critical + tQuantile(POWER, noise.degreesOfFreedom);
  const detectable = round(reach * noise.standardError);
  const measured = { ...means, interval, detectable: detectable > 1 ? null : detectable };
  if (Math.abs(means.difference) > tolerance && (interval.high < 0 || interval.low > 0)) {
    return { ...measured, verdict: interval.high < 0 ? "regression" : "improvement" };
  }
  return { ...measured, verdict: measured.detectable === null ? "inconclusive" : "unchanged" };
}

/** `changeOf` for 0s and 1s. Even without noise, several verdicts must flip for a drop to show. */
export function rateChangeOf(all: readonly Repeats[], test: Test): Change {
  const change = changeOf(all, test);
  if (change.detectable === null) return change;
  const needed = Math.ceil(tQuantile(1 - test.falseAlarms, Infinity) ** 2);
  const expected = needed + tQuantile(POWER, Infinity) * Math.sqrt(needed);
  const verdicts = sumSimple(all.map((one) => Math.min(one.baseline.length, one.current.length)));
  return { ...change, detectable: round(clamp(expected / verdicts, change.detectable)) };
}
