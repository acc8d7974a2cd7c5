import { z } from "zod";
import {
  around,
  type Figure,
  type Interval,
  NO_FIGURE,
  PSEUDO_COUNT,
  spanning,
  weightedShare,
  Z95,
} from "./intervals.ts";
import { reaches, round } from "./numbers.ts";
import {
  addTo,
  effectiveSize,
  evenMass,
  type Mass,
  missedWeight,
  together,
  type Weighted,
  weightOf,
} from "./weights.ts";

/** The judge's score for one subject. A veto, as by a failed gate, fails it whatever the score. */
export interface JudgeScore {
  actual: number;
  judgeVeto?: boolean;
}

/** People's score for one subject, and their veto. */
export interface Label {
  expected: number;
  peopleVeto?: boolean;
}

/** A person's label and the judge's score for one subject. */
export interface LabelledScore extends JudgeScore, Label, Weighted {
  id?: string;
}

export function peoplePass({ expected, peopleVeto }: Label, threshold: number): boolean {
  return !peopleVeto && reaches(expected, threshold);
}

export function judgePasses({ actual, judgeVeto }: JudgeScore, cutoff: number): boolean {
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
export function tableOf(
  samples: readonly LabelledScore[],
  threshold: number,
  cutoff = threshold,
): Table {
  const [tp, fp, fn, tn] = [evenMass(), evenMass(), evenMass(), evenMass()];
  for (const sample of samples) {
    const passed = judgePasses(sample, cutoff);
    if (peoplePass(sample, threshold)) addTo(passed ? tp : fn, weightOf(sample));
    else addTo(passed ? fp : tn, weightOf(sample));
  }
  return { tp, fp, fn, tn };
}

function wholeOf({ tp, fp, fn, tn }: Table): Mass {
  return together(tp, fp, fn, tn);
}

function eachCell({ tp, fp, fn, tn }: Table, read: (cell: Mass) => number): Confusion {
  return { tp: read(tp), fp: read(fp), fn: read(fn), tn: read(tn) };
}

export function countsOf(table: Table): Confusion {
  return eachCell(table, ({ count }) => count);
}

/** Each cell's share of the weight. Undefined where subjects weigh alike, and the counts say it all. */
export function sharesOf(table: Table): Confusion | undefined {
  const all = wholeOf(table);
  if (effectiveSize(all) === all.count) return undefined;
  return eachCell(table, ({ weight }) => round(weight / all.weight));
}

/** The counts of an equally weighted sample of the same precision. They need not be whole. */
export function effectiveCounts(table: Table): Confusion {
  const all = wholeOf(table);
  const size = effectiveSize(all);
  if (size === all.count) return countsOf(table);
  return eachCell(table, ({ weight }) => (weight / all.weight) * size);
}

/** Cohen's kappa and its large-sample standard error (Fleiss, Cohen and Everitt), under weights. */
function cohen(table: Table): { kappa: number; error: number } {
  const { weight } = wholeOf(table);
  const { tp, fp, fn, tn } = eachCell(table, (cell) => cell.weight / weight);
  const [people, judge] = [tp + fn, tp + fp];
  const chance = people * judge + (1 - people) * (1 - judge);
  const kappa = (tp + tn - chance) / (1 - chance);
  const rest = 1 - kappa;
  const spread = (cell: Mass, agrees: number, byChance: number): number =>
    cell.squares * (agrees - byChance * rest - (kappa - chance * rest)) ** 2;
  const variance =
    spread(table.tp, 1, people + judge) +
    spread(table.tn, 1, 2 - people - judge) +
    spread(table.fn, 0, 1 - people + judge) +
    spread(table.fp, 0, 1 - judge + people);
  return { kappa, error: Math.sqrt(variance) / weight / (1 - chance) };
}

function kappaFigure(table: Table): Figure {
  const whole = wholeOf(table);
  const n = whole.count;
  if (table.tp.count === n || table.tn.count === n) return { ...NO_FIGURE, n };
  const value = round(cohen(table).kappa);
  const padded = (right: number, wrong: number): Interval => {
    const plus = (cell: Mass, count: number): Mass =>
      together(cell, evenMass(count, missedWeight(whole)));
    const { kappa, error } = cohen({
      tp: plus(table.tp, right),
      fp: plus(table.fp, wrong),
      fn: plus(table.fn, wrong),
      tn: plus(table.tn, right),
    });
    return around(kappa, Z95 * error, -1);
  };
  // Each end allows for subjects that the sample missed, and that would pull kappa to that end.
  const ends = { low: padded(0, PSEUDO_COUNT).low, high: padded(PSEUDO_COUNT, 0).high };
  return {
    value,
    n,
    interval: spanning(ends, padded(PSEUDO_COUNT, PSEUDO_COUNT), { low: value, high: value }),
  };
}

type PassFailMeasure = "agreement" | "kappa" | "failureRecall" | "failurePrecision";

export function passFailFigures(table: Table): Record<PassFailMeasure, Figure> {
  const { tp, fp, fn, tn } = table;
  return {
    agreement: weightedShare(together(tp, tn), together(fp, fn)),
    kappa: kappaFigure(table),
    failureRecall: weightedShare(tn, fp, wholeOf(table)),
    failurePrecision: weightedShare(tn, fn, wholeOf(table)),
  };
}
