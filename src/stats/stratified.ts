// PPI++ (Angelopoulos, Duchi and Zrnic, 2023) over strata, with one λ for them all: a stratum may
// have a single label, which could not choose its own.
import { mean, sum, variance } from "simple-statistics";
import { type Spread, Z95 } from "./intervals.ts";
import { clamp, tQuantile } from "./numbers.ts";

/** With fewer labels, a stratum's variance is taken about the overall mean, and not its own. */
const ENOUGH_TO_STAND_ALONE = 10;
const NORMAL_FROM = 60;

/** The judge's values for a sample of a stratum's unlabelled subjects. */
interface Unlabelled {
  n: number;
  mean: number;
  variance: number;
}

export function unlabelledOf(values: number[]): Unlabelled | null {
  return values.length === 0
    ? null
    : { n: values.length, mean: mean(values), variance: variance(values) };
}

/** One stratum, as values from 0 to 1. */
export interface StratumValues {
  size: number;
  labels: number[];
  /** The judge's value for each label, or null. */
  judged: (number | null)[];
  /** Null where the judge's values are not used. */
  rest: Unlabelled | null;
}

/** The parts of the estimate and of its variance, each summed over the strata. */
export interface Moments {
  /** The labels' mean, and how far the judge puts labelled subjects above unlabelled ones. */
  labels: number;
  excess: number;
  /** The variances of `labels` and `excess` due to the draw of labels, and their covariance. */
  ofLabels: number;
  ofExcess: number;
  covariance: number;
  /** The variance of `excess` due to the draw of unlabelled subjects. */
  ofRest: number;
  /** `ofExcess` and `ofRest` from the pooled variance of the judge's values, which is steadier. */
  steadyExcess: number;
  steadyRest: number;
  /** The judge's mean over the strata in which its values are used. */
  judge: number;
  /** The sums of the squares and cubes of the labels' weights. The weights add up to 1. */
  squares: number;
  cubes: number;
}

/** The sample variance of the judge's values, labelled or not. */
function pooledVariance(scored: number[], rest: Unlabelled): number {
  const n = scored.length + rest.n;
  const between = ((scored.length * rest.n) / n) * (mean(scored) - rest.mean) ** 2;
  return (scored.length * variance(scored) + rest.n * rest.variance + between) / (n - 1);
}

/** Every stratum has a label. */
export function momentsOf(strata: readonly StratumValues[]): Moments {
  const total = sum(strata.map(({ size }) => size));
  const overall = sum(strata.map(({ size, labels }) => (size / total) * mean(labels)));
  const moments: Moments = {
    labels: overall,
    excess: 0,
    ofLabels: 0,
    ofExcess: 0,
    covariance: 0,
    ofRest: 0,
    steadyExcess: 0,
    steadyRest: 0,
    judge: 0,
    squares: 0,
    cubes: 0,
  };
  let leaning = 0;
  for (const { size, labels, judged, rest } of strata) {
    const [share, n] = [size / total, labels.length];
    const weight = share / n;
    // `rest` holds only subjects that the judge scored, so an unscored one gets no correction.
    const excesses = labels.map((_, index) =>
      rest ? (judged[index] ?? rest.mean) - rest.mean : 0,
    );
    const standsAlone = n >= ENOUGH_TO_STAND_ALONE || strata.length === 1;
    const [usualLabel, usualExcess] = standsAlone ? [mean(labels), mean(excesses)] : [overall, 0];
    labels.forEach((label, index) => {
      const y = weight * (label - usualLabel);
      const f = weight * ((excesses[index] ?? 0) - usualExcess);
      moments.ofLabels += y * y;
      moments.ofExcess += f * f;
      moments.covariance += y * f;
    });
    moments.excess += share * mean(excesses);
    moments.squares += n * weight ** 2;
    moments.cubes += n * weight ** 3;
    const scored = judged.filter((value) => value !== null);
    if (!rest || scored.length === 0) continue;
    const [reach, steady] = [weight * scored.length, pooledVariance(scored, rest)];
    moments.ofRest += (reach ** 2 * rest.variance) / rest.n;
    moments.steadyExcess += weight * reach * steady;
    moments.steadyRest += (reach ** 2 * steady) / rest.n;
    moments.judge += reach * rest.mean;
    leaning += reach;
  }
  return { ...moments, judge: leaning && moments.judge / leaning };
}

/** The λ of least variance, if there were `times` as many labels. */
export function bestLambda({ covariance, steadyExcess, steadyRest }: Moments, times = 1): number {
  const spread = steadyExcess + times * steadyRest;
  return spread < 1e-24 ? 0 : clamp(covariance / spread);
}

/** The estimate under `lambda`, if there were `times` as many labels. */
export function spreadOf(moments: Moments, lambda: number, times = 1): Spread {
  const { labels, excess, ofLabels, ofExcess, covariance, ofRest, judge, squares, cubes } = moments;
  const residual = Math.max(0, ofLabels - 2 * lambda * covariance + lambda ** 2 * ofExcess);
  const centre = clamp(labels - lambda * excess);
  const n = times / squares;
  return {
    centre,
    error: Math.sqrt(residual / times + lambda ** 2 * ofRest),
    quantile: n >= NORMAL_FROM ? Z95 : tQuantile(0.975, n - 1) * Math.sqrt(n / Math.max(1, n - 1)),
    n,
    step: cubes / squares / times,
    // The worst that one more label can do is to be 0 where the judge gave 1, or the reverse.
    room: [centre + lambda * (1 - judge), 1 - centre + lambda * judge],
  };
}
