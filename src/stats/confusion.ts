import { z } from "zod";
import { around, type Figure, NO_FIGURE, shareFigure, Z95 } from "./intervals.ts";
import { reaches, round } from "./numbers.ts";

/** A person's label and the judge's score for one subject. */
export interface Sample {
  id?: string;
  expected: number;
  actual: number;
}

export const Confusion = z
  .object({
    tp: z.number().describe("Both pass."),
    fp: z.number().describe("The judge passes what people fail."),
    fn: z.number().describe("The judge fails what people pass."),
    tn: z.number().describe("Both fail."),
  })
  .meta({ id: "Confusion" });
export type Confusion = z.infer<typeof Confusion>;

/** People pass at `threshold`, and the judge at `cutoff`. */
export function confusionOf(
  samples: readonly Sample[],
  threshold: number,
  cutoff = threshold,
): Confusion {
  const counts = { tp: 0, fp: 0, fn: 0, tn: 0 };
  for (const { expected, actual } of samples) {
    const judgePasses = reaches(actual, cutoff);
    if (reaches(expected, threshold)) counts[judgePasses ? "tp" : "fn"] += 1;
    else counts[judgePasses ? "fp" : "tn"] += 1;
  }
  return counts;
}

/** Cohen's kappa and its large-sample standard error (Fleiss, Cohen and Everitt). */
function cohen({ tp, fp, fn, tn }: Confusion): { kappa: number; error: number } {
  const n = tp + fp + fn + tn;
  const [people, judge] = [(tp + fn) / n, (tp + fp) / n];
  const chance = people * judge + (1 - people) * (1 - judge);
  const kappa = ((tp + tn) / n - chance) / (1 - chance);
  const rest = 1 - kappa;
  const agreeing =
    tp * (1 - (people + judge) * rest) ** 2 + tn * (1 - (2 - people - judge) * rest) ** 2;
  const differing = rest ** 2 * (fn * (1 - people + judge) ** 2 + fp * (1 - judge + people) ** 2);
  const spread = (agreeing + differing) / n - (kappa - chance * rest) ** 2;
  return { kappa, error: Math.sqrt(spread / n) / (1 - chance) };
}

function kappaFigure(confusion: Confusion): Figure {
  const { tp, fp, fn, tn } = confusion;
  const n = tp + fp + fn + tn;
  if (tp === n || tn === n) return { ...NO_FIGURE, n };
  const value = round(cohen(confusion).kappa);
  // Half a case more in each cell keeps an empty cell from shrinking the interval to a point.
  const padded = cohen({ tp: tp + 0.5, fp: fp + 0.5, fn: fn + 0.5, tn: tn + 0.5 });
  const { low, high } = around(padded.kappa, Z95 * padded.error, -1);
  return { value, n, interval: { low: Math.min(low, value), high: Math.max(high, value) } };
}

export type PassFailMeasure = "agreement" | "kappa" | "failureRecall" | "failurePrecision";

export function passFailFigures(confusion: Confusion): Record<PassFailMeasure, Figure> {
  const { tp, fp, fn, tn } = confusion;
  return {
    agreement: shareFigure(tp + tn, tp + fp + fn + tn),
    kappa: kappaFigure(confusion),
    failureRecall: shareFigure(tn, tn + fp),
    failurePrecision: shareFigure(tn, tn + fn),
  };
}
