import { mean } from "simple-statistics";
import type { CalibrationReport } from "./calibration-report.ts";
import {
  judgePasses,
  type LabelledScore,
  passFailFigures,
  peoplePass,
  tableOf,
} from "./confusion.ts";
import { round } from "./numbers.ts";

const STEPS = 20;
const DISAGREEMENTS = 20;

export function acrossThresholds(
  samples: readonly LabelledScore[],
  threshold: number,
): CalibrationReport["thresholds"] {
  if (samples.length === 0) return [];
  const steps = Array.from({ length: STEPS + 1 }, (_, step) => round(step / STEPS));
  return [...new Set([...steps, round(threshold)])]
    .sort((a, b) => a - b)
    .map((cutoff) => {
      const figures = passFailFigures(tableOf(samples, threshold, cutoff));
      return {
        threshold: cutoff,
        agreement: figures.agreement.value,
        kappa: figures.kappa.value,
        failureRecall: figures.failureRecall.value,
        failurePrecision: figures.failurePrecision.value,
      };
    });
}

export function plotPoints(samples: readonly LabelledScore[]): CalibrationReport["points"] {
  const step = (score: number): number => Math.floor(round(score * STEPS));
  const cells = Map.groupBy(samples, (s) => step(s.expected) * (STEPS + 1) + step(s.actual));
  return [...cells]
    .sort(([a], [b]) => a - b)
    .map(([, cell]) => ({
      expected: round(mean(cell.map(({ expected }) => expected))),
      actual: round(mean(cell.map(({ actual }) => actual))),
      count: cell.length,
    }));
}

export function worstDisagreements(
  samples: readonly LabelledScore[],
  threshold: number,
): CalibrationReport["disagreements"] {
  return samples
    .map((sample, index) => {
      const difference = round(sample.actual - sample.expected);
      const passed = judgePasses(sample, threshold);
      const crosses = passed !== peoplePass(sample, threshold);
      const mistake = crosses
        ? passed
          ? ("missedFailure" as const)
          : ("falseAlarm" as const)
        : null;
      return {
        sample,
        index,
        difference,
        mistake,
        severity: Number(crosses) + Math.abs(difference),
      };
    })
    .filter(({ severity }) => severity > 0)
    .sort((a, b) => b.severity - a.severity)
    .slice(0, DISAGREEMENTS)
    .map(({ sample: { id, expected, actual }, index, difference, mistake }) => ({
      index,
      id,
      expected,
      actual,
      difference,
      mistake,
    }));
}
