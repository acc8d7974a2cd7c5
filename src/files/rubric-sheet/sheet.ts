// A rubric as people draw one in a spreadsheet: criteria down, levels across, anchors in the cells.
import type { ImportedRubric } from "../../api/proposals.ts";
import { inputError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { type Advice, FLAGS } from "../advice.ts";
import { openTable, type Saved } from "../table.ts";
import { CriteriaReader, SHARED_SCALE } from "./criteria.ts";
import { KNOWN_COLUMNS, layoutOf } from "./layout.ts";

const PASS_THRESHOLD = 0.7;
const YES_OR_NO =
  "Every criterion is scored so. Reword any for which the other answer is the good one.";

interface Options extends Saved {
  name: string;
  /** From a column, such as best or weight, to its header. An empty header says that there is none. */
  mapping?: Record<string, string | undefined>;
  advice?: Advice;
}

/** Reads CSV, TSV or a workbook. `notes` says what was decided for the sheet, or left out of it. */
export async function rubricInSheet(
  bytes: Uint8Array,
  file: string,
  { name, mapping = {}, advice = FLAGS, ...saved }: Options,
): Promise<ImportedRubric> {
  const options = { ...saved, advice, columns: KNOWN_COLUMNS };
  const grid = (await openTable(bytes, file, options)).gridOf(options);
  if (grid.isTyped) throw inputError(`${file} is no spreadsheet.`, "Save it as CSV or .xlsx.");
  if (Math.max(grid.records.length, grid.headers.length) > LIMITS.criteria) {
    throw inputError(`${file} is over the limit of ${LIMITS.criteria} rows or columns.`);
  }
  const layout = layoutOf(file, grid, mapping, advice);
  const reader = new CriteriaReader(layout);
  const criteria = reader.read();
  const { scales } = reader;
  const scores = scales[SHARED_SCALE]?.levels.map(({ label, value }) => `"${label}" ${value}`);
  return {
    rubric: {
      name,
      passThreshold: PASS_THRESHOLD,
      notApplicablePolicy: layout.allowsNotApplicable ? "ExcludeAndRedistribute" : "NotAllowed",
      scales,
      criteria,
    },
    notes: [
      scores
        ? `The levels score ${scores.join(", ")}.`
        : "The levels score the points in their cells.",
      ...(layout.levels.some(({ label }) => /^yes$/i.test(label)) ? [YES_OR_NO] : []),
      `An overall score of ${PASS_THRESHOLD} passes.`,
      ...layout.leftOut.map((header) => `The column "${header}" was left out.`),
      ...reader.notes,
    ],
  };
}
