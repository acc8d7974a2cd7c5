import { chooseAdjustment, thresholdPlusBias } from "./adjustment.ts";
import { pairedRateChange } from "./agreement-change.ts";
import type { CalibrationReport, Measure, Statement } from "./calibration-report.ts";
import { acrossThresholds, plotPoints, worstDisagreements } from "./calibration-views.ts";
import {
  type Confusion,
  countsOf,
  effectiveCounts,
  judgePasses,
  type LabelledScore,
  passFailFigures,
  peoplePass,
  sharesOf,
  type Table,
  tableOf,
} from "./confusion.ts";
import { correlationFigure } from "./correlation.ts";
import { correctedEstimate, oneStratum, type Stratum } from "./estimate.ts";
import { type Figure, pluck, spanning, weightedMeanFigure, weightedShare } from "./intervals.ts";
import { round } from "./numbers.ts";
import { effectiveSize, massOf, together, weightOf } from "./weights.ts";

export const DEFAULT_THRESHOLD = 0.6;
const MOST_MISSING = 0.2;

/** People pass at `threshold`, and the judge at `cutoff`. */
export interface Passing {
  threshold: number;
  cutoff: number;
}

/** Every value is a score from 0 to 1. */
export interface CalibrationInput {
  threshold?: number;
  /** The score at which the judge passes, where that is not people's `threshold`. */
  cutoff?: number;
  samples: readonly LabelledScore[];
  /** The judge's scores for the rest of the traffic, of which `samples` are a simple random sample. */
  unlabelled?: number[];
  /** How the labels were drawn. When given, the estimate comes from these alone. */
  strata?: readonly Stratum[];
  /** Subjects that were drawn, and lack a label to use or a verdict. */
  missing?: readonly Unpaired[];
  /** Reasons for doubt that only the caller knows. They come first among the statements. */
  caveats?: readonly Statement[];
}

function hasCaveat({ caveats = [] }: CalibrationInput, wanted: Statement["code"]): boolean {
  return caveats.some(({ code }) => code === wanted);
}

function assess(
  values: Record<Measure, number | null>,
  input: CalibrationInput,
): CalibrationReport["assessment"] {
  const { bias, correlation, agreement, failureRecall } = values;
  if (bias === null || correlation === null || agreement === null) return "needs-attention";
  if (hasCaveat(input, "other_judge")) return "needs-attention";
  const { samples, missing = [] } = input;
  // A gate fails a subject whatever its score, so matching scores do not show that gates agree.
  const gated = samples.some(({ judgeVeto, peopleVeto }) => judgeVeto || peopleVeto);
  const gatesHold = !gated || (failureRecall ?? 0) >= 0.8;
  const unseen = massOf(missing).weight;
  const seenEnough = round(unseen / (unseen + massOf(samples).weight)) <= MOST_MISSING;
  const matches = Math.abs(bias) <= 0.05 && correlation >= 0.7 && agreement >= 0.8;
  if (matches && gatesHold && seenEnough) return "well-calibrated";
  return correlation >= 0.5 && agreement >= 0.6 ? "usable-with-adjustment" : "needs-attention";
}

function constantAgreement({ tp, fp, fn, tn }: Table): number | null {
  const passing = weightedShare(together(tp, fn), together(tn, fp)).value;
  return passing === null ? null : round(Math.max(passing, 1 - passing));
}

/** Samples are one simple random draw, unless their weights or the caller say otherwise. */
function impliedStrata(input: CalibrationInput): Stratum[] {
  const { samples, unlabelled = [], missing = [] } = input;
  const isEven = effectiveSize(massOf(samples)) === samples.length;
  if (unlabelled.length === 0 || !isEven || hasCaveat(input, "chosen_labels")) return [];
  return oneStratum(samples, unlabelled, missing.length);
}

/** How well a judge's scores (`actual`) match people's labels (`expected`). */
export function calibrate(input: CalibrationInput): CalibrationReport {
  const { threshold = DEFAULT_THRESHOLD, samples, missing = [], caveats = [] } = input;
  const { cutoff = threshold } = input;
  const table = tableOf(samples, threshold, cutoff);
  const figures = measure(samples, table, missing, { threshold, cutoff });
  const values = pluck(figures, "value");
  return {
    n: samples.length,
    threshold,
    cutoff,
    ...values,
    confusion: countsOf(table),
    confusionShares: sharesOf(table),
    constantAgreement: constantAgreement(table),
    recommendedThreshold: thresholdPlusBias(samples, threshold),
    assessment: assess(values, input),
    statements: [...caveats, ...statementsAbout(table)],
    intervals: pluck(figures, "interval"),
    adjustment: chooseAdjustment(
      shifted(samples, cutoff - threshold),
      cutoff,
      !hasCaveat(input, "chosen_labels"),
    ),
    estimate: correctedEstimate(input.strata ?? impliedStrata(input), threshold, cutoff),
    thresholds: acrossThresholds(samples, threshold, cutoff),
    points: plotPoints(samples),
    disagreements: worstDisagreements(samples, threshold, cutoff),
  };
}

/** Moves people's scores, so that those that passed at their threshold pass at the judge's cutoff. */
function shifted(samples: readonly LabelledScore[], by: number): readonly LabelledScore[] {
  return by === 0
    ? samples
    : samples.map((one) => ({ ...one, expected: round(one.expected + by) }));
}

/** A subject that was drawn, and lacks a label to use, a verdict, or both. */
type Unpaired = Partial<LabelledScore>;

/** The observed figure, with its interval widened to cover the intervals of the `others`. */
function widened(seen: Figure, others: Figure[]): Figure {
  const intervals = others.flatMap(({ interval }) => interval ?? []);
  return { ...seen, interval: seen.interval && spanning(seen.interval, ...intervals) };
}

/**
 * The confusion tables that put each measure at its extremes. Missing subjects are grouped by what
 * is known of them, and each group is tried in every cell that it could belong to.
 */
function extremeTables(
  table: Table,
  missing: readonly Unpaired[],
  { threshold, cutoff }: Passing,
): Table[] {
  const cellsOpenTo = ({ actual, expected, ...vetoes }: Unpaired): string => {
    if (actual !== undefined) return judgePasses({ ...vetoes, actual }, cutoff) ? "tp fp" : "tn fn";
    if (expected !== undefined)
      return peoplePass({ ...vetoes, expected }, threshold) ? "tp fn" : "tn fp";
    return "tp fp tn fn";
  };
  let tables = [table];
  for (const [cells, alike] of Map.groupBy(missing, cellsOpenTo)) {
    const mass = massOf(alike);
    tables = tables.flatMap((one) =>
      (cells.split(" ") as (keyof Table)[]).map((cell) => ({
        ...one,
        [cell]: together(one[cell], mass),
      })),
    );
  }
  return missing.length === 0 ? [] : tables;
}

/** Every way to fill in the missing scores with 0, 1 or the score that is known. */
function completions({ expected, actual, weight }: Unpaired): LabelledScore[] {
  const ways = (score?: number): number[] =>
    score === undefined ? [0, 1, actual ?? expected ?? 0] : [score];
  return ways(expected).flatMap((one) =>
    ways(actual).map((other) => ({ expected: one, actual: other, weight })),
  );
}

/** Every measure of `samples`, whose confusion is `table`. What is `missing` widens intervals. */
function measure(
  samples: readonly LabelledScore[],
  table: Table,
  missing: readonly Unpaired[],
  passing: Passing,
): Record<Measure, Figure> {
  const gap = ({ expected, actual }: LabelledScore): number => actual - expected;
  const mean = (value: (sample: LabelledScore) => number, least: number): Figure => {
    const ranked = missing.map((one) => completions(one).sort((a, b) => value(a) - value(b)));
    const completed = (missing.length === 0 ? [] : [0, -1]).map((end) =>
      samples.concat(ranked.map((ways) => ways.at(end) as LabelledScore)),
    );
    return widened(
      weightedMeanFigure(samples, value, least),
      completed.map((all) => weightedMeanFigure(all, value, least)),
    );
  };
  const seen = passFailFigures(table);
  const extremes = extremeTables(table, missing, passing).map(passFailFigures);
  const passFail = (name: keyof typeof seen): Figure =>
    widened(
      seen[name],
      extremes.map((figures) => figures[name]),
    );
  const pairs = [
    samples.map(({ expected }) => expected),
    samples.map(({ actual }) => actual),
    samples.map(weightOf),
  ] as const;
  return {
    bias: mean(gap, -1),
    mae: mean((one) => Math.abs(gap(one)), 0),
    correlation: correlationFigure("pearson", ...pairs),
    spearman: correlationFigure("spearman", ...pairs),
    kendall: correlationFigure("kendall", ...pairs),
    agreement: passFail("agreement"),
    kappa: passFail("kappa"),
    failureRecall: passFail("failureRecall"),
    failurePrecision: passFail("failurePrecision"),
  };
}

const ENOUGH_LABELS = 30;
const ENOUGH_OF_A_CLASS = 10;
const FEW_CAUGHT = 0.7;

function aboutLabels({ tp, fp, fn, tn }: Confusion): Statement[] {
  const [passes, failures] = [tp + fn, tn + fp];
  const n = passes + failures;
  const [rare, common] = failures <= passes ? ["fail", "pass"] : ["pass", "fail"];
  const fewest = Math.min(passes, failures);
  const statements: Statement[] = [];
  if (n < ENOUGH_LABELS) {
    statements.push({
      code: "too_few_labels",
      message: `Too few labels to rely on these figures: ${n}. Label at least ${ENOUGH_LABELS - n} more.`,
    });
  }
  if (fewest === 0) {
    statements.push({
      code: "one_class",
      message: `People ${common} every labelled subject, so nothing shows that the judge can tell good from bad. Label some that should ${rare}.`,
    });
  } else if (n >= ENOUGH_LABELS && fewest < ENOUGH_OF_A_CLASS) {
    statements.push({
      code: "few_of_one_class",
      message: `People ${rare} only ${fewest} of the ${n} labelled subjects, so little is known of how the judge treats those. Label more that should ${rare}.`,
    });
  }
  return statements;
}

function aboutJudge({ tp, fp, fn, tn }: Confusion): Statement[] {
  const n = tp + fp + fn + tn;
  const mostPass = tp + fn >= tn + fp;
  const [gained, lost] = mostPass ? [tn, fn] : [tp, fp];
  const percent = (count: number): string => `${((100 * count) / n).toFixed(1)}%`;
  const judge = `Agreement (${percent(tp + tn)})`;
  const constant = `always ${mostPass ? "passing" : "failing"} (${percent(Math.max(tp + fn, tn + fp))})`;
  const statements: Statement[] = [];
  if (tp + fp === 0 || tn + fn === 0) {
    statements.push({
      code: "judge_one_class",
      message: `The judge ${tp + fp === 0 ? "fails" : "passes"} every labelled subject.`,
    });
  }
  if (tn + fp >= ENOUGH_OF_A_CLASS && tn < FEW_CAUGHT * (tn + fp) && gained > lost) {
    statements.push({
      code: "misses_failures",
      message: `The judge passes ${((100 * fp) / (tn + fp)).toFixed(0)}% of what people fail, which agreement hides where most subjects pass.`,
    });
  }
  if (gained <= lost) {
    statements.push({
      code: "no_better_than_constant",
      message: `${judge} is no better than ${constant}.`,
    });
  } else if ((pairedRateChange(gained, lost, n).interval?.low ?? 0) <= 0) {
    statements.push({
      code: "not_shown_better_than_constant",
      message: `${judge} may be no better than ${constant}: the gap is within chance.`,
    });
  }
  return statements;
}

/** What a reader must know before trusting the figures, in plain words. */
function statementsAbout(table: Table): Statement[] {
  const confusion = countsOf(table);
  if (Object.values(confusion).every((count) => count === 0)) {
    const message =
      "No subject has both a label and a verdict, so nothing is known of this judge. Label some that it has judged, trials aside.";
    return [{ code: "no_labels", message }];
  }
  return [...aboutLabels(confusion), ...aboutJudge(effectiveCounts(table))];
}
