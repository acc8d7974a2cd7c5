import { inputError } from "../core/errors.ts";
import { numberFrom } from "../core/values.ts";

type Mark = "." | ",";

/** 1,234 may be a thousand or a decimal. Only the rest of its column can say which. */
const EITHER = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const WRITTEN: Record<Mark, RegExp> = {
  ".": /^[+-]?(\d*|[1-9]\d{0,2}([,'’ ]\d{3})+)(\.\d*)?(e[+-]?\d+)?$/i,
  ",": /^[+-]?(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
};
const LONGEST_NUMBER = 40;

function digitsOf(cell: string): string {
  return cell.normalize("NFKC").replace("−", "-").replace("%", "").trim();
}

function read(digits: string, mark: Mark): number | undefined {
  if (digits.length > LONGEST_NUMBER || !WRITTEN[mark].test(digits)) return undefined;
  const ungrouped = digits.replace(mark === "." ? /[,'’ ]/g : /[.'’ ]/g, "");
  return numberFrom(ungrouped.replace(",", "."));
}

/** The decimal marks that the cell can be read with. */
function marksOf(digits: string): Mark[] {
  return ([".", ","] as const).filter((mark) => read(digits, mark) !== undefined);
}

/** Reads the numbers of one column: 0.75, 0,75 and 75% are the same, and 1 234,5 is 1234.5. */
export function numberReader(
  column: readonly unknown[],
  header: string,
): (cell: unknown) => number {
  const shown = new Set<Mark>();
  for (const cell of column) {
    const [mark, other] = typeof cell === "string" ? marksOf(digitsOf(cell)) : [];
    if (mark && !other) shown.add(mark);
  }
  return (cell) => {
    if (typeof cell === "number" && Number.isFinite(cell)) return cell;
    const digits = typeof cell === "string" ? digitsOf(cell) : "";
    let marks = marksOf(digits);
    if (EITHER.test(digits)) {
      const isPlain = shown.size === 0 && digits.includes(".");
      marks = isPlain ? ["."] : [...shown];
      if (marks.length !== 1) {
        const readings = `${read(digits, ".")} or ${read(digits, ",")}`;
        throw inputError(
          `"${header}" is ${digits}, which could be ${readings}. Write it with another number of decimals.`,
        );
      }
    }
    const value = marks[0] && read(digits, marks[0]);
    if (value === undefined) {
      const text = JSON.stringify(cell).slice(0, LONGEST_NUMBER);
      throw inputError(`"${header}" is ${text}, which is not a number.`);
    }
    // Rounded, because 57.3 / 100 is not the double that 0.573 is.
    return String(cell).includes("%") ? Number((value / 100).toPrecision(15)) : value;
  };
}
