import { chooseAdjustment, thresholdPlusBias } from "./adjustment.ts";
import { measure, type Unpaired } from "./calibration-measures.ts";
import type { CalibrationReport, Measure, Statement } from "./calibration-report.ts";
import { statementsAbout } from "./calibration-statements.ts";
import { acrossThresholds, plotPoints, worstDisagreements } from "./calibration-views.ts";
import { countsOf, type LabelledScore, type Table, tableOf } from "./confusion.ts";
import { correctedEstimate, oneStratum, type Stratum } from "./estimate.ts";
import { type Figure, weightedShare } from "./intervals.ts";
import { round } from "./numbers.ts";
import { effectiveSize, massOf, together } from "./weights.ts";

export const DEFAULT_THRESHOLD = 0.6;
const MOST_MISSING = 0.2;

/** Every value is a score from 0 to 1. */
export interface CalibrationInput {
  threshold?: number;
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

function pluck<Part extends keyof Figure>(
  figures: Record<Measure, Figure>,
  part: Part,
): Record<Measure, Figure[Part]> {
  const entries = Object.entries(figures).map(([measure, figure]) => [measure, figure[part]]);
  return Object.fromEntries(entries);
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
  const table = tableOf(samples, threshold);
  const figures = measure(samples, table, missing, threshold);
  const values = pluck(figures, "value");
  return {
    n: samples.length,
    threshold,
    ...values,
    confusion: countsOf(table),
    constantAgreement: constantAgreement(table),
    recommendedThreshold: thresholdPlusBias(samples, threshold),
    assessment: assess(values, input),
    statements: [...caveats, ...statementsAbout(table)],
    intervals: pluck(figures, "interval"),
    adjustment: chooseAdjustment(samples, threshold, !hasCaveat(input, "chosen_labels")),
    estimate: correctedEstimate(input.strata ?? impliedStrata(input), threshold),
    thresholds: acrossThresholds(samples, threshold),
    points: plotPoints(samples),
    disagreements: worstDisagreements(samples, threshold),
  };
}
