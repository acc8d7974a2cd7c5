// The statistics as the package exports them. Arithmetic would take the null of a Failed
// evaluation for 0, so what callers pass is checked here.
import { AssayError } from "../core/errors.ts";
import * as agreement from "../stats/agreement.ts";
import * as calibration from "../stats/calibration.ts";
import * as cohort from "../stats/consensus.ts";
import * as gate from "../stats/gate.ts";
import * as intervals from "../stats/intervals.ts";
import * as pairs from "../stats/win-rate.ts";

function refuse(message: string, hint: string): never {
  throw new AssayError(400, { code: "invalid_input", message, hint });
}

const LEAVE_OUT = "Leave out what could not be judged.";

function requireScores(scores: Iterable<unknown>, least = 0): void {
  for (const score of scores) {
    if (!Number.isFinite(score)) refuse("A score is missing, or is not a number.", LEAVE_OUT);
    if (Number(score) < least || Number(score) > 1) {
      refuse(
        `A score runs from ${least} to 1, and one is ${score}.`,
        "Convert each grade from its scale as (grade − min) / (max − min).",
      );
    }
  }
}

/** How well a judge's scores (`actual`) match people's labels (`expected`). */
export const calibrate: typeof calibration.calibrate = (input) => {
  const { threshold = 0, samples, unlabelled = [] } = input;
  requireScores(samples.flatMap(({ expected, actual }) => [expected, actual]));
  requireScores([threshold, ...unlabelled]);
  return calibration.calibrate(input);
};

/** The mean of independent scores. Pass `least` −1 for differences of scores. */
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
export const compareRuns: typeof gate.compareRuns = (cases, tolerance) => {
  for (const { baseline, current } of cases) {
    requireScores([...baseline, ...current].map(({ score }) => score));
  }
  return gate.compareRuns(cases, tolerance);
};

/** The share of pairs that `a` wins, a tie counting half. */
export const winRate: typeof pairs.winRate = (verdicts) => {
  if (verdicts.some(({ winner }) => !winner)) refuse("A comparison has no winner.", LEAVE_OUT);
  return pairs.winRate(verdicts);
};
