import { around, type Interval } from "./intervals.ts";
import { tQuantile } from "./numbers.ts";
import { effectiveSubjects, type Sums, sumsOf, varianceOfMean } from "./sums.ts";

/** A few equal scores do not prove a noiseless judge, so at least this variance is assumed. */
const LEAST_VARIANCE = 0.05 ** 2;
const FEWEST_UNPAIRED_SUBJECTS = 3;

export interface Difference {
  value: number;
  standardError: number;
  degreesOfFreedom: number;
}

/** The mean of per-case differences; null under two cases. */
export function pairedDifference(differences: readonly number[]): Difference | null {
  const sums = sumsOf(differences);
  if (sums.n < 2) return null;
  return {
    value: sums.sum / sums.n,
    standardError: Math.sqrt(Math.max(varianceOfMean(sums), LEAST_VARIANCE / sums.n)),
    degreesOfFreedom: sums.n - 1,
  };
}

/**
 * The mean of `a` minus that of `b`, by Welch's method; null with too few subjects. Each side's
 * variance is at least the pooled variance: five passes in a row are common at a pass rate of 0.8,
 * and would otherwise look like a certain rate of 1.
 */
export function unpairedDifference(a: Sums, b: Sums): Difference | null {
  if (Math.min(a.clusters, b.clusters) < FEWEST_UNPAIRED_SUBJECTS) return null;
  const spread = (side: Sums): number =>
    varianceOfMean(side) * effectiveSubjects(side) * (side.clusters - 1);
  const pooled = Math.max(LEAST_VARIANCE, (spread(a) + spread(b)) / (a.clusters + b.clusters - 2));
  const variance = (side: Sums): number =>
    Math.max(varianceOfMean(side), pooled / effectiveSubjects(side));
  const [ofA, ofB] = [variance(a), variance(b)];
  return {
    value: a.sum / a.n - b.sum / b.n,
    standardError: Math.sqrt(ofA + ofB),
    degreesOfFreedom:
      (ofA + ofB) ** 2 / (ofA ** 2 / (a.clusters - 1) + ofB ** 2 / (b.clusters - 1)),
  };
}

/** A 95% interval that holds for all of `comparisons` differences at once (Bonferroni). */
export function differenceInterval(difference: Difference, comparisons = 1): Interval {
  const t = tQuantile(1 - 0.025 / comparisons, difference.degreesOfFreedom);
  return around(difference.value, t * difference.standardError, -1);
}
