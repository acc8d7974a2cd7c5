import { z } from "zod";
import { shortfall } from "./binomial.ts";
import { clamp, round } from "./numbers.ts";
import { tQuantile } from "./student.ts";
import { effectiveSubjects, type Sums, sumsOf, varianceOfMean } from "./sums.ts";
import {
  effectiveSize,
  type Mass,
  massOf,
  together,
  type Weighted,
  weightedMean,
  weightOf,
} from "./weights.ts";

export const Z95 = 1.959964;

export const Interval = z
  .object({ low: z.number(), high: z.number() })
  .meta({ id: "Interval", description: "A 95% confidence interval." });
export type Interval = z.infer<typeof Interval>;

export const Figure = z
  .object({ value: z.number().nullable(), n: z.number(), interval: Interval.nullable() })
  .meta({ id: "Figure", description: "A figure with its count and interval; null without data." });
export type Figure = z.infer<typeof Figure>;

export const NO_FIGURE: Readonly<Figure> = { value: null, n: 0, interval: null };

/** `centre` ± `margin`, kept within what the figure can be. */
export function around(centre: number, margin: number, least = 0, most = 1): Interval {
  return {
    low: round(clamp(centre - margin, least, most)),
    high: round(clamp(centre + margin, least, most)),
  };
}

/** The narrowest interval that holds them all. */
export function spanning(...intervals: Interval[]): Interval {
  return {
    low: Math.min(...intervals.map(({ low }) => low)),
    high: Math.max(...intervals.map(({ high }) => high)),
  };
}

/**
 * How far a mean could lie from that of `n` values, towards a bound `room` away, if values at that
 * bound were missed by chance. They would add to the variance, so the margin d solves
 * d² = z²(variance + d(room − variance/room) − d²)/n. For 0s and 1s that is Wilson's interval.
 */
function scoreMargin(variance: number, n: number, room: number, z: number): number {
  if (room < 1e-12) return 0;
  const pull = z ** 2 / n;
  const lean = (pull * (room - variance / room)) / 2;
  return (lean + Math.sqrt(lean ** 2 + (1 + pull) * pull * variance)) / (1 + pull);
}

/** Wilson's interval for a share of `n` trials, widened where it is known to cover too seldom. */
export function wilson(share: number, n: number): Interval {
  const margin = (room: number, trials: number): number =>
    scoreMargin(room * (1 - room), trials, room, Z95);
  const mended = (room: number): number => {
    const trials = Math.max(1, Math.round(n));
    const count = Math.max(0, trials - Math.round((1 - room) * n));
    const end = count / trials - margin(count / trials, trials);
    return margin(room, n) + (count === 0 ? 0 : shortfall(count, trials, end));
  };
  return {
    low: round(clamp(share - mended(share))),
    high: round(clamp(share + mended(1 - share))),
  };
}

/** Equal values do not prove that there are no others: an unseen share could lie at either end. */
export function withoutSpread(value: number, n: number, least = 0): Interval {
  const unseen = Z95 ** 2 / (n + Z95 ** 2);
  return {
    low: round(value - unseen * (value - least)),
    high: round(value + unseen * (1 - value)),
  };
}

export function shareFigure(hits: number, n: number): Figure {
  return n === 0 ? NO_FIGURE : { value: round(hits / n), n, interval: wilson(hits / n, n) };
}

/** `hits` as a share of `hits` and `misses`, by weight. */
export function weightedShare(hits: Mass, misses: Mass): Figure {
  const all = together(hits, misses);
  if (all.count === 0) return NO_FIGURE;
  const share = hits.weight / all.weight;
  return { value: round(share), n: all.count, interval: wilson(share, effectiveSize(all)) };
}

/** A mean, and what is known of its error. */
export interface Spread {
  centre: number;
  error: number;
  /** The margin, in errors, that would do if the values were normal. */
  quantile: number;
  /** One more value would move the mean by 1/`n` of its distance from it. */
  n: number;
  /** How far below and above the mean one value can lie. */
  room: readonly [number, number];
}

/**
 * Skewed values make the usual interval miss on one side only, so that side may take 4% of the 5.
 * At 2.5% the guard would also widen intervals that need no help.
 */
const Z_GUARD = 1.75;

/** The usual interval, widened on a side where a few values far out could have been missed. */
export function guardedInterval({ centre, error, quantile, n, room }: Spread, least = 0): Interval {
  const margin = (toBound: number): number =>
    Math.max(
      quantile * error,
      scoreMargin(n * error ** 2, n, toBound, Z_GUARD),
      scoreMargin(0, n, toBound, Z95),
    );
  return {
    low: round(clamp(centre - margin(room[0]), least)),
    high: round(clamp(centre + margin(room[1]), least)),
  };
}

function meanInterval(
  centre: number,
  error: number,
  n: number,
  df: number,
  least: number,
): Interval {
  const room = [centre - least, 1 - centre] as const;
  return guardedInterval({ centre, error, quantile: tQuantile(0.975, df), n, room }, least);
}

/** The mean of values between `least` and 1, with a guarded t interval clustered by subject. */
export function meanFromSums(sums: Sums, least = 0): Figure {
  if (sums.n === 0) return NO_FIGURE;
  const mean = sums.sum / sums.n;
  const error = Math.sqrt(varianceOfMean(sums));
  const interval = meanInterval(mean, error, effectiveSubjects(sums), sums.clusters - 1, least);
  return { value: round(mean), n: sums.n, interval };
}

/** The weighted mean of independent values between `least` and 1. */
export function weightedMeanFigure<T extends Weighted>(
  items: readonly T[],
  value: (item: T) => number,
  least = 0,
): Figure {
  if (items.length === 0) return NO_FIGURE;
  const mass = massOf(items);
  const [mean, n] = [weightedMean(items, value), effectiveSize(mass)];
  const square = (item: T): number => (value(item) - mean) ** 2;
  // Kish's size takes all values to vary alike; the second figure holds if the heavy ones vary more.
  const variance = Math.max(
    weightedMean(items, square),
    (weightedMean(items, (item) => weightOf(item) * square(item)) * n) / mass.weight,
  );
  const error = n > 1 ? Math.sqrt(variance / (n - 1)) : 0;
  return {
    value: round(mean),
    n: items.length,
    interval: meanInterval(mean, error, n, n - 1, least),
  };
}

/** The mean of independent values. Pass `least` −1 for differences of scores. */
export function meanFigure(values: readonly number[], least = 0): Figure {
  return meanFromSums(sumsOf(values), least);
}

/** A rate from sums of 0s and 1s: Wilson's interval, at the sample size that repeats leave. */
export function rateFromSums(sums: Sums): Figure {
  if (sums.n === 0) return NO_FIGURE;
  const share = sums.sum / sums.n;
  const variance = (varianceOfMean(sums) * (sums.clusters - 1)) / sums.clusters;
  const worth =
    variance === 0 ? effectiveSubjects(sums) : Math.min(sums.n, (share * (1 - share)) / variance);
  return { value: round(share), n: sums.n, interval: wilson(share, worth) };
}
