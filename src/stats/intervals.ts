import { z } from "zod";
import { clamp, round } from "./numbers.ts";
import { tQuantile } from "./student.ts";
import { effectiveSubjects, type Sums, sumsOf, varianceOfMean } from "./sums.ts";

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

/** Wilson's interval for a share of `n` trials, which stays honest near 0 and 1. */
export function wilson(share: number, n: number): Interval {
  const pull = Z95 ** 2 / n;
  const margin = Z95 * Math.sqrt((share * (1 - share) + pull / 4) / n);
  return around((share + pull / 2) / (1 + pull), margin / (1 + pull));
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

/** The mean of values between `least` and 1, with a t interval clustered by subject. */
export function meanFromSums(sums: Sums, least = 0): Figure {
  if (sums.n === 0) return NO_FIGURE;
  const mean = sums.sum / sums.n;
  const error = Math.sqrt(varianceOfMean(sums));
  const interval =
    error === 0
      ? withoutSpread(mean, effectiveSubjects(sums), least)
      : around(mean, tQuantile(0.975, sums.clusters - 1) * error, least);
  return { value: round(mean), n: sums.n, interval };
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
