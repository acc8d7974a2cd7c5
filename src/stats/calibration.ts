import { chooseAdjustment, thresholdPlusBias } from "./adjustment.ts";
import type { CalibrationReport, Measure } from "./calibration-report.ts";
import { statementsAbout } from "./calibration-statements.ts";
import { acrossThresholds, plotPoints, worstDisagreements } from "./calibration-views.ts";
import { confusionOf, passFailFigures, type Sample } from "./confusion.ts";
import { correlationInterval, kendall, pearson, spearman } from "./correlation.ts";
import { correctedEstimate } from "./estimate.ts";
import { type Figure, meanFigure, shareFigure } from "./intervals.ts";
import { round } from "./numbers.ts";

export const DEFAULT_THRESHOLD = 0.6;

/** Every value is a score from 0 to 1. */
export interface CalibrationInput {
  threshold?: number;
  samples: readonly Sample[];
  /** The judge's scores for the rest of the traffic. */
  unlabelled?: number[];
  /** The samples that were drawn at random, when not all were. Only they enter the estimate. */
  randomSamples?: readonly Sample[];
}

const CORRELATIONS = { pearson, spearman, kendall };

function correlationFigure(kind: keyof typeof CORRELATIONS, samples: readonly Sample[]): Figure {
  const r = CORRELATIONS[kind](
    samples.map(({ expected }) => expected),
    samples.map(({ actual }) => actual),
  );
  const n = samples.length;
  return { value: r === null ? null : round(r), n, interval: correlationInterval(kind, r, n) };
}

function pluck<Part extends keyof Figure>(
  figures: Record<Measure, Figure>,
  part: Part,
): Record<Measure, Figure[Part]> {
  const entries = Object.entries(figures).map(([measure, figure]) => [measure, figure[part]]);
  return Object.fromEntries(entries);
}

function assess(values: Record<Measure, number | null>): CalibrationReport["assessment"] {
  const { bias, correlation, agreement } = values;
  if (bias === null || correlation === null || agreement === null) return "needs-attention";
  if (Math.abs(bias) <= 0.05 && correlation >= 0.7 && agreement >= 0.8) return "well-calibrated";
  return correlation >= 0.5 && agreement >= 0.6 ? "usable-with-adjustment" : "needs-attention";
}

/** How well a judge's scores (`actual`) match people's labels (`expected`). */
export function calibrate(input: CalibrationInput): CalibrationReport {
  const { threshold = DEFAULT_THRESHOLD, samples, unlabelled = [] } = input;
  const confusion = confusionOf(samples, threshold);
  const differences = samples.map(({ expected, actual }) => actual - expected);
  const figures = {
    bias: meanFigure(differences, -1),
    mae: meanFigure(differences.map(Math.abs)),
    correlation: correlationFigure("pearson", samples),
    spearman: correlationFigure("spearman", samples),
    kendall: correlationFigure("kendall", samples),
    ...passFailFigures(confusion),
  };
  const values = pluck(figures, "value");
  const commonest = Math.max(confusion.tp + confusion.fn, confusion.tn + confusion.fp);
  return {
    n: samples.length,
    threshold,
    ...values,
    confusion,
    constantAgreement: shareFigure(commonest, samples.length).value,
    recommendedThreshold: thresholdPlusBias(samples, threshold),
    assessment: assess(values),
    statements: statementsAbout(confusion),
    intervals: pluck(figures, "interval"),
    adjustment: chooseAdjustment(samples, threshold),
    estimate: correctedEstimate(input.randomSamples ?? samples, unlabelled, threshold),
    thresholds: acrossThresholds(samples, threshold),
    points: plotPoints(samples),
    disagreements: worstDisagreements(samples, threshold),
  };
}
