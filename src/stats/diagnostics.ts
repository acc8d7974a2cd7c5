import { sum } from "simple-statistics";
import { z } from "zod";
import { pearson } from "./correlation.ts";
import { Figure, meanFigure, shareFigure } from "./intervals.ts";
import { round, varies } from "./numbers.ts";

const FEWEST_EVALUATIONS = 20;

const Flag = z.enum([
  "InsufficientData",
  "MostlyNotApplicable",
  "HighCorrelation",
  "RangeCollapse",
  "NoDiscrimination",
]);

export const Diagnosis = z
  .object({
    key: z.string(),
    n: z.number().describe("Evaluations that scored the criterion or marked it not applicable."),
    mean: Figure,
    notApplicable: Figure,
    discrimination: z.number().nullable().describe("Pearson's r against the others' mean."),
    correlatedWith: z.array(z.object({ key: z.string(), correlation: z.number() })),
    flags: z.array(Flag),
  })
  .meta({ id: "Diagnosis" });
export type Diagnosis = z.infer<typeof Diagnosis>;

interface LeafResult {
  key: string;
  score: number | null;
  notApplicable?: boolean;
}

/** A score per evaluation, or null where there is none. */
type Column = (number | null)[];

function correlation(x: Column, y: Column): number | null {
  const both = (value: number | null, index: number): value is number =>
    value !== null && x[index] !== null && y[index] !== null;
  const r = pearson(x.filter(both), y.filter(both));
  return r === null ? null : round(r);
}

function twinsOf(columns: Map<string, Column>): Map<string, Diagnosis["correlatedWith"]> {
  const twins = new Map<string, Diagnosis["correlatedWith"]>();
  for (const [key, column] of columns) {
    const own: Diagnosis["correlatedWith"] = [];
    for (const [earlier, theirs] of twins) {
      const r = correlation(column, columns.get(earlier) ?? []);
      if (r === null || Math.abs(r) < 0.9) continue;
      own.push({ key: earlier, correlation: r });
      theirs.push({ key, correlation: r });
    }
    twins.set(key, own);
  }
  return twins;
}

/** Flags the leaves in `keys` that add little to a rubric, from their results in each evaluation. */
export function diagnose(
  keys: readonly string[],
  evaluations: readonly (readonly LeafResult[])[],
): Diagnosis[] {
  const rows = evaluations.map((results) => new Map(results.map((leaf) => [leaf.key, leaf])));
  const columns = new Map(keys.map((key) => [key, rows.map((row) => row.get(key)?.score ?? null)]));
  const totals = rows.map((row) => {
    const scores = keys.flatMap((key) => row.get(key)?.score ?? []);
    return { total: sum(scores), count: scores.length };
  });
  const twins = twinsOf(columns);
  return Array.from(columns, ([key, column]) => {
    const scores = column.filter((score) => score !== null);
    const skipped = rows.filter((row) => row.get(key)?.notApplicable).length;
    const n = rows.filter((row, at) => column[at] !== null || row.get(key)?.notApplicable).length;
    const others = totals.map(({ total, count }, at) =>
      count > 1 ? (total - (column[at] ?? 0)) / (count - 1) : null,
    );
    const discrimination = correlation(column, others);
    const correlatedWith = twins.get(key) ?? [];
    const raised = {
      InsufficientData: n < FEWEST_EVALUATIONS,
      MostlyNotApplicable: n > 0 && skipped * 2 >= n,
      HighCorrelation: correlatedWith.length > 0,
      RangeCollapse: scores.length > 1 && !varies(scores),
      NoDiscrimination: discrimination !== null && Math.abs(discrimination) < 0.05,
    };
    return {
      key,
      n,
      mean: meanFigure(scores),
      notApplicable: shareFigure(skipped, n),
      discrimination,
      correlatedWith,
      flags: Flag.options.filter((flag) => raised[flag]),
    };
  });
}
