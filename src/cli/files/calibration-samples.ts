import { InvalidArgumentError } from "commander";
import type { Sample } from "../../stats/confusion.ts";
import { usageError } from "../errors.ts";
import { type Row, readTable } from "./table.ts";

export interface ScaleRange {
  min: number;
  max: number;
}

export interface SampleFileOptions {
  column?: Record<string, string>;
  scale?: ScaleRange;
  judgeScale?: ScaleRange;
}

interface SampleFile {
  samples: Sample[];
  /** The judge's scores for rows that have no label. */
  unlabelled: number[];
  /** Rows that the judge gave no score. */
  unjudged: number;
}

const COLUMNS = {
  id: { aliases: ["subjectId"] },
  expected: { aliases: ["human", "humanScore", "label"], required: true },
  actual: { aliases: ["judge", "judgeScore"], required: true },
};
/** How R, NumPy, spreadsheets and databases write a missing number. */
const MISSING = /^(na|#?n\/a|nan|null|none)$/i;
const UNIT: ScaleRange = { min: 0, max: 1 };

/** Parses an option such as `1-5` or `-2..2`. */
export function scaleRange(text: string): ScaleRange {
  const [, min, max] = /^(-?\d+(?:\.\d+)?) *(?:-|\.\.|:|to) *(-?\d+(?:\.\d+)?)$/.exec(text) ?? [];
  if (Number(min) < Number(max)) return { min: Number(min), max: Number(max) };
  throw new InvalidArgumentError("Give the lowest and the highest grade, such as 1-5.");
}

function scoreIn(
  row: Row<keyof typeof COLUMNS>,
  column: "expected" | "actual",
  { min, max }: ScaleRange,
): number | undefined {
  const value = MISSING.test(row.text(column) ?? "") ? undefined : row.number(column);
  if (value === undefined) return undefined;
  if (value >= min && value <= max) return (value - min) / (max - min);
  const flag = column === "expected" ? "--scale" : "--scale or --judge-scale";
  throw usageError(
    `"${column}" is ${value}, outside ${min} to ${max}. State its scale, such as 1-5, with ${flag}.`,
  );
}

/** Reads people's labels beside the judge's scores. A blank cell is missing, never 0. */
export async function readSamples(path: string, options: SampleFileOptions): Promise<SampleFile> {
  const { scale = UNIT, judgeScale = scale } = options;
  const table = await readTable(path, { columns: COLUMNS, mapping: options.column });
  const rows = table.map((row) => ({
    id: row.text("id"),
    expected: scoreIn(row, "expected", scale),
    actual: scoreIn(row, "actual", judgeScale),
  }));
  // Judges often score from 0 to 1 beside people's grades, and 0-4 would take those in silence.
  const fitsUnit = rows.every(
    ({ actual = 0 }) => scale.min + actual * (scale.max - scale.min) < 1.001,
  );
  if (!options.judgeScale && scale.max > 1 && fitsUnit) {
    throw usageError(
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
