import { type Figure, meanFromSums, NO_FIGURE, rateFromSums } from "./intervals.ts";
import { round } from "./numbers.ts";
import { NO_SUMS, type Sums } from "./sums.ts";

/** One measure over some evaluations. `sums` leaves out the reused verdicts among them. */
export interface Measured {
  n: number;
  total: number;
  sums: Sums;
}

export type OverallMeasure = "score" | "pass" | "judged" | "failed" | "unjudged" | "cost";
export type MeasureName = OverallMeasure | `criterion:${string}`;

/** What is known of some evaluations, by measure. */
export type Tally = ReadonlyMap<string, Measured>;

const NOTHING: Measured = { n: 0, total: 0, sums: NO_SUMS };

export function measured(tally: Tally | undefined, measure: MeasureName): Measured {
  return tally?.get(measure) ?? NOTHING;
}

/** A reused verdict is traffic like any other, but no new evidence: it cannot narrow an interval. */
function withReused({ n, total }: Measured, { interval }: Figure): Figure {
  if (n === 0) return NO_FIGURE;
  const value = round(total / n);
  return {
    value,
    n,
    interval: interval && {
      low: Math.min(interval.low, value),
      high: Math.max(interval.high, value),
    },
  };
}

export function meanOf(measure: Measured): Figure {
  return withReused(measure, meanFromSums(measure.sums));
}

export function rateOf(measure: Measured): Figure {
  return withReused(measure, rateFromSums(measure.sums));
}
