import { inputError } from "../core/errors.ts";
import type { LabelledScore } from "../stats/confusion.ts";
import { listHeaders } from "./columns.ts";
import type { Row, Table } from "./table.ts";

export interface ScaleRange {
  min: number;
  max: number;
}

export interface SampleScales {
  scale?: ScaleRange;
  judgeScale?: ScaleRange;
}

interface SampleFile {
  samples: LabelledScore[];
  /** The judge's scores for rows that have no label. */
  unlabelled: number[];
  /** Rows that the judge gave no score. */
  unjudged: number;
}

export const SAMPLE_COLUMNS = {
  id: { aliases: ["subjectId"] },
  expected: { aliases: ["human", "humanScore", "label"], required: true },
  actual: { aliases: ["judge", "judgeScore"], required: true },
};
/** How R, NumPy, spreadsheets and databases write a missing number. */
const MISSING = /^(na|#?n\/a|nan|null|none)$/i;
const PASSES = /^(pass(ed)?|yes|y|true|met|correct)$/i;
const FAILS = /^(fail(ed)?|no|n|false|not[ _-]?met|incorrect)$/i;
const UNIT: ScaleRange = { min: 0, max: 1 };

/** A verdict in words is the top or the bottom of any scale. */
function verdictIn(cell = ""): number | undefined {
  if (PASSES.test(cell)) return 1;
  return FAILS.test(cell) ? 0 : undefined;
}

function scoreIn(
  row: Row<keyof typeof SAMPLE_COLUMNS>,
  column: "expected" | "actual",
  { min, max }: ScaleRange,
): number | undefined {
  const verdict = verdictIn(row.text(column));
  if (verdict !== undefined) return verdict;
  const value = MISSING.test(row.text(column) ?? "") ? undefined : row.number(column);
  if (value === undefined) return undefined;
  if (value >= min && value <= max) return (value - min) / (max - min);
  const flag = column === "expected" ? "--scale" : "--scale or --judge-scale";
  throw inputError(
    `"${column}" is ${value}, outside ${min} to ${max}. State its scale, such as 1-5, with ${flag}.`,
  );
}

/** Reads people's labels beside the judge's scores. A blank cell is missing, never 0. */
export function samplesIn(
  table: Table<keyof typeof SAMPLE_COLUMNS>,
  options: SampleScales,
  note: (text: string) => void,
): SampleFile {
  const { scale = UNIT, judgeScale = scale } = options;
  const rows = table.map((row) => ({
    id: row.text("id"),
    expected: scoreIn(row, "expected", scale),
    actual: scoreIn(row, "actual", judgeScale),
    isInWords: verdictIn(row.text("actual")) !== undefined,
  }));
  if (table.unused.length > 0) note(`Columns not used: ${listHeaders(table.unused)}.`);
  // A judge often scores from 0 to 1 beside people's grades of 0 to 4. Read on the people's scale,
  // those scores would be in range, and wrong.
  const graded = rows.filter(({ actual, isInWords }) => actual !== undefined && !isInWords);
  const fitsUnit =
    graded.length > 0 &&
    graded.every(({ actual = 0 }) => scale.min + actual * (scale.max - scale.min) < 1.001);
  if (!options.judgeScale && scale.max > 1 && fitsUnit) {
    throw inputError(
      `No "actual" in ${table.name} is above 1, so its scale could be 0-1 or ${scale.min}-${scale.max}.`,
      "Say which with --judge-scale.",
    );
  }
  const file: SampleFile = { samples: [], unlabelled: [], unjudged: 0 };
  for (const { id, expected, actual } of rows) {
    if (actual === undefined) file.unjudged += 1;
    else if (expected === undefined) file.unlabelled.push(actual);
    else file.samples.push({ id, expected, actual });
  }
  return file;
}
