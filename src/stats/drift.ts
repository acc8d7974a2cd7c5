import { z } from "zod";
import { differenceInterval, unpairedDifference } from "./difference.ts";
import { Figure, Interval, meanFromSums } from "./intervals.ts";
import { round } from "./numbers.ts";
import type { Sums } from "./sums.ts";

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
