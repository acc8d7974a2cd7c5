import { z } from "zod";
import { clamp, round, tQuantile } from "./numbers.ts";
import { effectiveSubjects, type Sums, sumsOf, varianceOfMean } from "./sums.ts";
import {
  effectiveSize,
  type Mass,
  massOf,
  missedWeight,
  together,
  type Weighted,
  weightedMean,
  weightOf,
} from "./weights.ts";

export const Z95 = 1.959964;

/** The fraction of a subject that an interval adds at each extreme, in case one was missed. */
export const PSEUDO_COUNT = 0.5;

export const Interval = z
  .object({ low: z.number(), high: z.number() })
  .meta({ id: "Interval", description: "A 95% confidence interval." });
export type Interval = z.infer<typeof Interval>;

export const Figure = z
  .object({ value: z.number().nullable(), n: z.number(), interval: Interval.nullable() })
  .meta({ id: "Figure", description: "A figure with its count and interval; null without data." });
export type Figure = z.infer<typeof Figure>;

export const NO_FIGURE: Readonly<Figure> = { value: null, n: 0, interval: null };

/** One part of each of some named figures. */
export function pluck<Name extends string, Part extends keyof Figure>(
  figures: Record<Name, Figure>,
  part: Part,
): Record<Name, Figure[Part]> {
  const entries = Object.entries<Figure>(figures).map(([name, figure]) => [name, figure[part]]);
  return Object.fromEntries(entries);
}

/** `centre` ± `margin`, clamped to the figure's range. */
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
 * How far the true mean could lie from the mean of `n` values, towards a bound that is `room` away,
 * if the sample missed values at that bound. Such values add to the variance, so the margin d
 * solves d² = z²(variance + d(room − variance/room) − d²)/n. For 0s and 1s this is Wilson's.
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
    return margin(room, n) + (count === 0 ? 0 : coverageGap(count, trials, end));
  };
  return {
    low: round(clamp(share - mended(share))),
    high: round(clamp(share + mended(1 - share))),
  };
}

export function shareFigure(hits: number, n: number): Figure {
  return n === 0 ? NO_FIGURE : { value: round(hits / n), n, interval: wilson(hits / n, n) };
}

/** A mean, and what is known of its error. */
export interface Spread {
  centre: number;
  error: number;
  /** The margin, in errors, that would do if the values were normal. */
  quantile: number;
  /** The effective sample size. */
  n: number;
  /** The share of the whole that one missed value would stand for: 1/`n` under equal weights. */
  step: number;
  /** How far below and above the mean one value can lie. */
  room: readonly [number, number];
}

/** Wilson's interval at `n`, widened where heavy or extreme values, seen or missed, need it. */
export function rateInterval({ centre, error, n, step, room }: Omit<Spread, "quantile">): Interval {
  const margin = (toBound: number): number =>
    scoreMargin(error ** 2 / step, 1 / step, toBound, Z95);
  const guarded = {
    low: round(clamp(centre - margin(room[0]))),
    high: round(clamp(centre + margin(room[1]))),
  };
  return spanning(wilson(centre, n), guarded);
}

/** The weight of `hits` as a share of `hits` and `misses`, both of which are part of `sample`. */
export function weightedShare(hits: Mass, misses: Mass, sample = together(hits, misses)): Figure {
  const both = together(hits, misses);
  if (both.count === 0) return NO_FIGURE;
  const share = hits.weight / both.weight;
  const interval = rateInterval({
    centre: share,
    error: Math.sqrt(hits.squares * (1 - share) ** 2 + misses.squares * share ** 2) / both.weight,
    n: effectiveSize(both),
    step: missedWeight(sample) / both.weight,
    room: [share, 1 - share],
  });
  return { value: round(share), n: both.count, interval };
}

/**
 * With skewed values the t interval misses on one side only, so that side may use 4% of the 5%:
 * 1.75 standard errors in place of 1.96. At 2.5%, sound intervals would be widened too.
 */
const ONE_SIDED = 1.75 / Z95;

/** The t interval, widened on a side where the sample could have missed a few extreme values. */
export function guardedInterval(spread: Spread, least = 0): Interval {
  const { centre, error, quantile, n, step, room } = spread;
  const margin = (toBound: number): number =>
    Math.max(
      quantile * error,
      scoreMargin(error ** 2 / step, 1 / step, toBound, Math.min(Z95, ONE_SIDED * quantile)),
      // A sample of equal values does not prove that the population has no others.
      scoreMargin(0, 1 / step, toBound, Z95),
    );
  const guarded = {
    low: round(clamp(centre - margin(room[0]), least)),
    high: round(clamp(centre + margin(room[1]), least)),
  };
  // Only 0s and 1s vary this much. Their mean is a rate, whose steps the t interval ignores.
  const isRate = least === 0 && error > 0 && n * error ** 2 >= centre * (1 - centre) * (1 - 1e-9);
  return isRate ? spanning(guarded, wilson(centre, n)) : guarded;
}

function meanInterval(
  mean: Omit<Spread, "quantile" | "room">,
  df: number,
  least: number,
): Interval {
  const room = [mean.centre - least, 1 - mean.centre] as const;
  return guardedInterval({ ...mean, quantile: tQuantile(0.975, df), room }, least);
}

/** The mean of values between `least` and 1, with a guarded t interval clustered by subject. */
export function meanFromSums(sums: Sums, least = 0): Figure {
  if (sums.n === 0) return NO_FIGURE;
  const mean = sums.sum / sums.n;
  const n = effectiveSubjects(sums);
  // When some subjects are repeated more than others, fewer of them determine the variance.
  const worth = Math.max(2, Math.min(sums.clusters, n * Math.sqrt(n / sums.clusters)));
  const error = Math.sqrt((varianceOfMean(sums) * (1 - 1 / sums.clusters)) / (1 - 1 / worth));
  const interval = meanInterval({ centre: mean, error, n, step: 1 / n }, worth - 1, least);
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
  // Kish's size assumes that all values vary alike. The second term holds if heavy ones vary more.
  const variance = Math.max(
    weightedMean(items, square),
    (weightedMean(items, (item) => weightOf(item) * square(item)) * n) / mass.weight,
  );
  const step = missedWeight(mass) / mass.weight;
  const error = n > 1 ? Math.sqrt(variance / (n - 1)) : 0;
  return {
    value: round(mean),
    n: items.length,
    interval: meanInterval({ centre: mean, error, n, step }, n - 1, least),
  };
}

/** The mean of independent values. Pass `least` −1 for differences of scores. */
export function meanFigure(values: readonly number[], least = 0): Figure {
  return meanFromSums(sumsOf(values), least);
}

/** A rate from sums of 0s and 1s: Wilson's interval, at a sample size reduced for repeats. */
export function rateFromSums(sums: Sums): Figure {
  if (sums.n === 0) return NO_FIGURE;
  const [share, subjects] = [sums.sum / sums.n, effectiveSubjects(sums)];
  const variance = (varianceOfMean(sums) * (sums.clusters - 1)) / sums.clusters;
  const worth = variance === 0 ? subjects : Math.min(sums.n, (share * (1 - share)) / variance);
  // Repeats that disagree seem to add to the sample size. That gain is trusted less when there are
  // few subjects, or when a few subjects have most of the repeats.
  const evenness = Math.min(1, subjects / sums.clusters);
  const trust = ((evenness ** 2 * Z95) / tQuantile(0.975, subjects - 1)) ** 2;
  const n = Math.min(worth, subjects + trust * (worth - subjects));
  return { value: round(share), n: sums.n, interval: wilson(share, n) };
}

/** Wilson's interval is widened wherever it would miss the true share more often than this. */
const MOST_MISSES = 0.07;
/** With more than this many of the rarer outcome, Wilson's interval needs no widening. */
const PLENTY = 200;

/** The chance that a count of `n` trials lies as far from n × `share` as `count` does, or further. */
function asFarOut(count: number, n: number, share: number): number {
  const gap = Math.abs(count - n * share) - 1e-9;
  let [chance, nearer] = [(1 - share) ** n, 0];
  for (let k = 0; k <= n && k < n * share + gap; k++) {
    if (k > n * share - gap) nearer += chance;
    chance *= ((n - k) / (k + 1)) * (share / (1 - share));
  }
  return 1 - nearer;
}

/**
 * How far past `end`, an end of Wilson's interval for `count` of `n`, the exact binomial test still
 * accepts a share. Counts are discrete, so Wilson's interval alone covers as little as 84%.
 */
function coverageGap(count: number, n: number, end: number): number {
  if (count > n / 2) return coverageGap(n - count, n, 1 - end);
  if (count > PLENTY || end <= 0 || end >= 1) return 0;
  const isLow = end < count / n;
  // The chance falls as the share moves outwards, except for a rise up to `tie`, the share at which
  // a count on the opposite side is exactly as far out.
  const tie = (isLow ? Math.floor : Math.ceil)(2 * n * end) / (2 * n);
  const missed = [tie, end].find(
    (share) => share > 0 && share < 1 && asFarOut(count, n, share) > MOST_MISSES,
  );
  if (missed === undefined) return 0;
  let [accepted, refused] = [missed, isLow ? 0 : Math.min(1, 2 * end)];
  for (let step = 0; step < 24; step++) {
    const middle = (accepted + refused) / 2;
    if (asFarOut(count, n, middle) > 0.05) accepted = middle;
    else refused = middle;
  }
  return Math.abs(refused - end);
}
