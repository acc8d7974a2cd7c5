import type { Measure } from "./calibration-report.ts";
import {
  judgePasses,
  type LabelledScore,
  passFailFigures,
  peoplePass,
  type Table,
} from "./confusion.ts";
import { correlationFigure } from "./correlation.ts";
import { type Figure, spanning, weightedMeanFigure } from "./intervals.ts";
import { massOf, together, weightOf } from "./weights.ts";

/** A subject that was drawn, and lacks a label to use, a verdict, or both. */
export type Unpaired = Partial<LabelledScore>;

/** The observed figure, with its interval widened to cover the intervals of the `others`. */
function widened(seen: Figure, others: Figure[]): Figure {
  const intervals = others.flatMap(({ interval }) => interval ?? []);
  return { ...seen, interval: seen.interval && spanning(seen.interval, ...intervals) };
}

/**
 * The confusion tables that put each measure at its extremes. Missing subjects are grouped by what
 * is known of them, and each group is tried in every cell that it could belong to.
 */
function extremeTables(table: Table, missing: readonly Unpaired[], threshold: number): Table[] {
  const cellsOpenTo = ({ actual, expected, ...vetoes }: Unpaired): string => {
    if (actual !== undefined)
      return judgePasses({ ...vetoes, actual }, threshold) ? "tp fp" : "tn fn";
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
export function measure(
  samples: readonly LabelledScore[],
  table: Table,
  missing: readonly Unpaired[],
  threshold: number,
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
  const extremes = extremeTables(table, missing, threshold).map(passFailFigures);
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
