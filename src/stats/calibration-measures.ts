import type { Measure } from "./calibration-report.ts";
import { judgePasses, passFailFigures, type Rated, type Sample, type Table } from "./confusion.ts";
import { correlationFigure } from "./correlation.ts";
import { type Figure, spanning, weightedMeanFigure } from "./intervals.ts";
import { massOf, together, type Weighted, weightOf } from "./weights.ts";

/** A subject that was drawn and judged, and has no usable label. */
export type Unlabelled = Rated & Weighted;

/** The figure as seen, with an interval that also holds under each of the `others`. */
function widened(seen: Figure, others: Figure[]): Figure {
  const intervals = others.flatMap(({ interval }) => interval ?? []);
  return { ...seen, interval: seen.interval && spanning(seen.interval, ...intervals) };
}

/** Each measure is at its extremes when people treat alike all that the judge treats alike. */
function extremeTables(table: Table, missing: readonly Unlabelled[], threshold: number): Table[] {
  if (missing.length === 0) return [];
  const passed = massOf(missing.filter((one) => judgePasses(one, threshold)));
  const failed = massOf(missing.filter((one) => !judgePasses(one, threshold)));
  return (["tp", "fp"] as const).flatMap((ofPassed) =>
    (["tn", "fn"] as const).map((ofFailed) => ({
      ...table,
      [ofPassed]: together(table[ofPassed], passed),
      [ofFailed]: together(table[ofFailed], failed),
    })),
  );
}

/** Every measure of `samples`, whose confusion is `table`. What is `missing` widens intervals. */
export function measure(
  samples: readonly Sample[],
  table: Table,
  missing: readonly Unlabelled[],
  threshold: number,
): Record<Measure, Figure> {
  const gap = ({ expected, actual }: Sample): number => actual - expected;
  const mean = (
    value: (sample: Sample) => number,
    least: number,
    extremeLabels: ((actual: number) => number)[],
  ): Figure => {
    const completed = (missing.length === 0 ? [] : extremeLabels).map((label) =>
      samples.concat(missing.map((one) => ({ ...one, expected: label(one.actual) }))),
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
    bias: mean(gap, -1, [() => 0, () => 1]),
    mae: mean((one) => Math.abs(gap(one)), 0, [
      (actual) => actual,
      (actual) => Number(actual < 0.5),
    ]),
    correlation: correlationFigure("pearson", ...pairs),
    spearman: correlationFigure("spearman", ...pairs),
    kendall: correlationFigure("kendall", ...pairs),
    agreement: passFail("agreement"),
    kappa: passFail("kappa"),
    failureRecall: passFail("failureRecall"),
    failurePrecision: passFail("failurePrecision"),
  };
}
