// The statistics as the package exports them. Arithmetic would take the null of a Failed
// evaluation for 0, so what callers pass is checked here.

import { inputError } from "../core/errors.ts";
import * as agreement from "../stats/agreement.ts";
import * as calibration from "../stats/calibration.ts";
import * as cohort from "../stats/consensus.ts";
import * as intervals from "../stats/intervals.ts";
import * as comparison from "../stats/run-comparison.ts";
import * as pairs from "../stats/win-rate.ts";

const LEAVE_OUT = "Leave out what could not be judged.";

function requireScores(scores: Iterable<unknown>, least = 0): void {
  for (const score of scores) {
    if (!Number.isFinite(score))
      throw inputError("A score is missing, or is not a number.", LEAVE_OUT);
    if (Number(score) < least || Number(score) > 1) {
      throw inputError(
        `A score runs from ${least} to 1, and one is ${score}.`,
        "Convert each grade from its scale as (grade − min) / (max − min).",
      );
    }
  }
}

/**
 * How well a judge's scores (`actual`) match people's labels (`expected`).
 *
 * @example
 * const { agreement, kappa } = calibrate({ samples: [{ expected: 1, actual: 0.8 }] });
 */
export const calibrate: typeof calibration.calibrate = (input) => {
  const { threshold = 0, samples, unlabelled = [], missing = [], strata = [] } = input;
  const rated = [
    ...missing.flatMap(({ actual }) => (actual === undefined ? [] : { actual })),
    ...strata.flatMap((stratum) => stratum.unlabelled),
  ];
  requireScores(samples.flatMap(({ expected, actual }) => [expected, actual]));
  requireScores([threshold, ...unlabelled, ...rated.map(({ actual }) => actual)]);
  for (const { size, labelled, skipped } of strata) {
    requireScores(labelled.flatMap(({ expected, actual }) => [expected, actual ?? 0]));
    const isCount = Number.isInteger(skipped) && skipped >= 0;
    if (!isCount || !Number.isFinite(size) || size < labelled.length + skipped) {
      throw inputError(
        `A stratum of size ${size} cannot have ${labelled.length} labelled and ${skipped} skipped.`,
        "Count every subject in `size`, and give `skipped` as a whole number.",
      );
    }
  }
  for (const { weight = 1 } of [...samples, ...missing]) {
    if (!Number.isFinite(weight) || weight <= 0) {
      throw inputError(
        `A weight is a number above 0, and one is ${weight}.`,
        "Give the number of subjects that the sample stands for.",
      );
    }
  }
  return calibration.calibrate(input);
};

/**
 * The mean of independent scores, with its 95% interval. Pass `least` −1 for differences of scores.
 *
 * @example
 * const { value, n, interval } = meanFigure([0.8, 0.6, 1]);
 */
export const meanFigure: typeof intervals.meanFigure = (values, least) => {
  requireScores(values, least);
  return intervals.meanFigure(values, least);
};

/** Several raters' scores for one subject, combined. */
export const consensus: typeof cohort.consensus = (ratings, method) => {
  requireScores(ratings.map(({ score }) => score));
  return cohort.consensus(ratings, method);
};

/** How far raters agree, over the subjects that more than one of them scored. */
export const raterAgreement: typeof agreement.raterAgreement = (subjects) => {
  for (const ratings of subjects) requireScores(ratings.values());
  return agreement.raterAgreement(subjects);
};

/** Compares a run with its baseline, case by case. */
export const compareRuns: typeof comparison.compareRuns = (cases, tolerance) => {
  for (const { baseline, current } of cases) {
    requireScores([...baseline, ...current].map(({ score }) => score));
  }
  return comparison.compareRuns(cases, tolerance);
};

/**
 * The share of pairs that `a` wins, a tie counting half.
 *
 * @example
 * const { better } = winRate([{ winner: "a", consistent: true }]);
 */
export const winRate: typeof pairs.winRate = (verdicts) => {
  if (verdicts.some(({ winner }) => !winner))
    throw inputError("A comparison has no winner.", LEAVE_OUT);
  return pairs.winRate(verdicts);
};
