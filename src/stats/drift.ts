import { z } from "zod";
import { differenceInterval, unpairedDifference } from "./difference.ts";
import { Figure, Interval, meanFromSums } from "./intervals.ts";
import { round } from "./numbers.ts";
import type { Sums } from "./sums.ts";
import { type MeasureName, measured, type Tally } from "./tally.ts";

export const DRIFT_DAYS = 7;
export const DRIFT_THRESHOLD = 0.05;

export const Drift = z
  .object({
    previous: Figure,
    current: Figure,
    drop: z.number().nullable().describe("The previous mean minus the current one."),
    interval: Interval.nullable().describe("Widened for the number of means compared."),
    alert: z.boolean(),
  })
  .meta({ id: "Drift" });
export type Drift = z.infer<typeof Drift>;

export interface DriftRule {
  /** The smallest drop worth an alert. */
  threshold: number;
  /** How many means are being compared in all, each a chance of a false alarm. */
  comparisons: number;
}

/** Alerts on a drop, never on a rise, when it passes the threshold and noise cannot explain it. */
export function driftBetween(previous: Sums, current: Sums, rule: DriftRule): Drift {
  const comparable = previous.n > 0 && current.n > 0;
  const drop = comparable ? round(previous.sum / previous.n - current.sum / current.n) : null;
  const difference = unpairedDifference(previous, current);
  const interval = difference && differenceInterval(difference, rule.comparisons);
  return {
    previous: meanFromSums(previous),
    current: meanFromSums(current),
    drop,
    interval,
    alert: drop !== null && interval !== null && drop > round(rule.threshold) && interval.low > 0,
  };
}

export const RubricDrift = z.object({
  alert: z.boolean().describe("Whether the score or any criterion dropped beyond noise."),
  score: Drift,
  criteria: z.array(Drift.extend({ key: z.string() })).describe("Largest drop first."),
});
export type RubricDrift = z.infer<typeof RubricDrift>;

/** Compares the overall score and each of the criteria in `keys`. */
export function rubricDrift(
  previous: Tally | undefined,
  current: Tally | undefined,
  keys: readonly string[],
  threshold: number,
): RubricDrift {
  // A lone criterion is the score over again, and no second chance of a false alarm.
  const rule = { threshold, comparisons: keys.length > 1 ? keys.length + 1 : 1 };
  const driftOf = (measure: MeasureName): Drift =>
    driftBetween(measured(previous, measure).sums, measured(current, measure).sums, rule);
  const score = driftOf("score");
  const criteria = keys
    .map((key) => ({ key, ...driftOf(`criterion:${key}`) }))
    .sort((a, b) => (b.drop ?? -2) - (a.drop ?? -2));
  return { alert: [score, ...criteria].some(({ alert }) => alert), score, criteria };
}
