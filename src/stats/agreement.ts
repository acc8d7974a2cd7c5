import { mean, sum, sumNthPowerDeviations, variance } from "simple-statistics";
import { z } from "zod";
import { denseRanks } from "./correlation.ts";
import { around, Figure, type Interval, meanFigure, PSEUDO_COUNT } from "./intervals.ts";
import { reaches, round, tQuantile, varies } from "./numbers.ts";

export const FEWEST_RATED_SUBJECTS = 20;
const JACKKNIFE_GROUPS = 20;

/** The scores that one subject got, by rater. */
type Ratings = ReadonlyMap<string, number>;
type Unit = readonly number[];

export const RaterAgreement = z
  .object({
    n: z.number().describe("Subjects with two or more raters. Under 20, figures are withheld."),
    raters: z.number(),
    kappa: Figure.describe("Quadratic-weighted Cohen's kappa; only for exactly two raters."),
    alphaOrdinal: Figure.describe("Krippendorff's alpha on the order of the scores."),
    alphaInterval: Figure.describe("Krippendorff's alpha on the scores themselves."),
  })
  .meta({ id: "RaterAgreement" });
export type RaterAgreement = z.infer<typeof RaterAgreement>;

/** Each unit is two raters' scores. The categories are the distinct scores, ranked. */
export function weightedKappa(units: readonly Unit[]): number {
  const ranks = denseRanks(units.flat());
  if (!varies(ranks)) return 1;
  const first = ranks.filter((_, index) => index % 2 === 0);
  const second = ranks.filter((_, index) => index % 2 === 1);
  // With quadratic weights, observed and chance disagreement are both mean squared differences.
  const observed = mean(first.map((rank, index) => (rank - (second[index] ?? 0)) ** 2));
  return 1 - observed / (variance(first) + variance(second) + (mean(first) - mean(second)) ** 2);
}

/** Each unit is the two or more scores of one subject. */
export function intervalAlpha(units: readonly Unit[]): number {
  const all = units.flat();
  if (!varies(all)) return 1;
  const spread = (scores: Unit): number =>
    (sumNthPowerDeviations([...scores], 2) * scores.length) / (scores.length - 1);
  return 1 - sum(units.map(spread)) / spread(all);
}

/** Krippendorff's ordinal distance between two scores is the distance between their midranks. */
export function ordinalAlpha(units: readonly Unit[]): number {
  const counts = new Map<number, number>();
  for (const score of Float64Array.from(units.flat()).sort()) {
    counts.set(score, (counts.get(score) ?? 0) + 1);
  }
  const midranks = new Map<number, number>();
  let below = 0;
  for (const [score, count] of counts) {
    midranks.set(score, below + count / 2);
    below += count;
  }
  return intervalAlpha(units.map((unit) => unit.map((score) => midranks.get(score) ?? 0)));
}

/** Subjects that a sample may have missed: the widest disagreement, and agreement at either end. */
const EXTREMES: Unit[] = [
  [0, 1],
  [0, 0],
  [1, 1],
];

/**
 * A coefficient with its interval, from leaving out each twentieth of the subjects in turn. Where
 * most subjects score alike, the few others decide the coefficient, so each end of the interval
 * allows for an extreme subject that the sample missed.
 */
function jackknife(coefficient: (units: readonly Unit[]) => number, units: Unit[]): Figure {
  const [value, n] = [coefficient(units), units.length];
  const partial = Array.from({ length: JACKKNIFE_GROUPS }, (_, group) =>
    coefficient(units.filter((_, index) => index % JACKKNIFE_GROUPS !== group)),
  );
  const squaredError = (JACKKNIFE_GROUPS - 1) * variance(partial);
  const t = tQuantile(0.975, JACKKNIFE_GROUPS - 1);
  const moves = EXTREMES.map((unit) => coefficient([...units, unit]) - value);
  const end = (move: number): Interval =>
    around(value + PSEUDO_COUNT * move, t * Math.sqrt(squaredError + PSEUDO_COUNT * move ** 2), -1);
  const [low, high] = [end(Math.min(0, ...moves)).low, end(Math.max(0, ...moves)).high];
  return { value: round(value), n, interval: { low, high } };
}

/** How far raters agree with one another, over the subjects that more than one of them scored. */
export function raterAgreement(subjects: readonly Ratings[]): RaterAgreement {
  const shared = subjects.filter((ratings) => ratings.size > 1);
  const raters = new Set(shared.flatMap((ratings) => [...ratings.keys()])).size;
  const units = shared.map((ratings) =>
    [...ratings].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, score]) => round(score)),
  );
  const n = units.length;
  const withheld = { value: null, n, interval: null };
  const enough = n >= FEWEST_RATED_SUBJECTS;
  return {
    n,
    raters,
    kappa: enough && raters === 2 ? jackknife(weightedKappa, units) : withheld,
    alphaOrdinal: enough ? jackknife(ordinalAlpha, units) : withheld,
    alphaInterval: enough ? jackknife(intervalAlpha, units) : withheld,
  };
}

/** The chance that two raters of one subject agree on pass or fail. Null with too few subjects. */
export function passAgreement(subjects: readonly Ratings[], threshold: number): Figure {
  const shares = subjects
    .filter(({ size }) => size > 1)
    .map((ratings) => {
      const passing = [...ratings.values()].filter((score) => reaches(score, threshold)).length;
      const { size } = ratings;
      return 1 - (2 * passing * (size - passing)) / (size * (size - 1));
    });
  const n = shares.length;
  return n < FEWEST_RATED_SUBJECTS ? { value: null, n, interval: null } : meanFigure(shares);
}
