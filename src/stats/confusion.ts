import { z } from "zod";
import { around, type Figure, NO_FIGURE, weightedShare, Z95 } from "./intervals.ts";
import { reaches, round } from "./numbers.ts";
import {
  addTo,
  effectiveSize,
  emptyMass,
  type Mass,
  together,
  type Weighted,
  weightOf,
} from "./weights.ts";

/** The judge's score for one subject. With a veto it fails whatever its score, as by a gate. */
export interface Rated {
  actual: number;
  judgeVeto?: boolean;
}

/** People's score for one subject, and their veto. */
export interface Label {
  expected: number;
  peopleVeto?: boolean;
}

/** A person's label and the judge's score for one subject. */
export interface Sample extends Rated, Label, Weighted {
  id?: string;
}

export function peoplePass({ expected, peopleVeto }: Label, threshold: number): boolean {
  return !peopleVeto && reaches(expected, threshold);
}

export function judgePasses({ actual, judgeVeto }: Rated, cutoff: number): boolean {
  return !judgeVeto && reaches(actual, cutoff);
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

/** The confusion table with the weights of its subjects. */
export type Table = Record<keyof Confusion, Mass>;

/** People pass at `threshold`, and the judge at `cutoff`. */
export function tableOf(samples: readonly Sample[], threshold: number, cutoff = threshold): Table {
  const [tp, fp, fn, tn] = [emptyMass(), emptyMass(), emptyMass(), emptyMass()];
  for (const sample of samples) {
    const passed = judgePasses(sample, cutoff);
    if (peoplePass(sample, threshold)) addTo(passed ? tp : fn, weightOf(sample));
    else addTo(passed ? fp : tn, weightOf(sample));
  }
  return { tp, fp, fn, tn };
}

function eachCell({ tp, fp, fn, tn }: Table, read: (cell: Mass) => number): Confusion {
  return { tp: read(tp), fp: read(fp), fn: read(fn), tn: read(tn) };
}

export function countsOf(table: Table): Confusion {
  return eachCell(table, ({ count }) => count);
}

/** The counts of an equally weighted sample that would tell as much. They need not be whole. */
export function effectiveCounts(table: Table): Confusion {
  const all = together(...Object.values(table));
  const size = effectiveSize(all);
  if (size === all.count) return countsOf(table);
  return eachCell(table, ({ weight }) => (weight / all.weight) * size);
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

function kappaFigure(table: Table): Figure {
  const n = together(...Object.values(table)).count;
  if (table.tp.count === n || table.tn.count === n) return { ...NO_FIGURE, n };
  const confusion = effectiveCounts(table);
  const { tp, fp, fn, tn } = confusion;
  const value = round(cohen(confusion).kappa);
  // Half a case more in each cell keeps an empty cell from shrinking the interval to a point.
  const padded = cohen({ tp: tp + 0.5, fp: fp + 0.5, fn: fn + 0.5, tn: tn + 0.5 });
  const { low, high } = around(padded.kappa, Z95 * padded.error, -1);
  return { value, n, interval: { low: Math.min(low, value), high: Math.max(high, value) } };
}

export type PassFailMeasure = "agreement" | "kappa" | "failureRecall" | "failurePrecision";

export function passFailFigures(table: Table): Record<PassFailMeasure, Figure> {
  const { tp, fp, fn, tn } = table;
  return {
    agreement: weightedShare(together(tp, tn), together(fp, fn)),
    kappa: kappaFigure(table),
    failureRecall: weightedShare(tn, fp),
    failurePrecision: weightedShare(tn, fn),
  };
}
