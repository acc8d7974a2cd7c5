import Papa from "papaparse";

/** What a spreadsheet may take as separating cells or rows. Many locales assume the semicolon. */
const SEPARATORS = String.raw`;\t|\r\n`;
const SIGNS = String.raw`=+\-@＝＋－＠`;
/** The library's own pattern misses a formula that runs over several lines or follows a space. */
const STARTS_FORMULA = new RegExp(String.raw`^(\s*[${SIGNS}]|[\t\r])`);
const HOLDS_SEPARATOR = new RegExp(`[${SEPARATORS}]`);
const FORMULA_AFTER_SEPARATOR = new RegExp(
  String.raw`([${SEPARATORS}])(?=(?:[^\S\t\r\n]|")*[${SIGNS}])`,
  "g",
);

/**
 * CSV rows in which no text can run as a formula. Quoting is not enough: a spreadsheet that assumes
 * another separator finds the quote in the middle of a cell, and ignores it.
 */
export function csvLines(rows: unknown[][]): string {
  const guarded = rows.map((row) =>
    row.map((cell) =>
      typeof cell === "string" ? cell.replace(FORMULA_AFTER_SEPARATOR, "$1'") : cell,
    ),
  );
  const quotes = (cell: unknown): boolean => HOLDS_SEPARATOR.test(String(cell));
  return `${Papa.unparse(guarded, { quotes, escapeFormulae: STARTS_FORMULA })}\r\n`;
}

/** Excel holds 32,767 characters in a cell, and spills the rest into a row of its own, unguarded. */
const LONGEST_CELL = 32_000;
const CUT = " [Cut here to fit a cell. JSON Lines has it whole.]";

/** Text that fits a spreadsheet's cell, even with the apostrophes that `csvLines` adds. */
export function cutToCell(text: string): string {
  if (text.length <= LONGEST_CELL / 2) return text;
  const room =
    LONGEST_CELL - (text.slice(0, LONGEST_CELL).match(FORMULA_AFTER_SEPARATOR)?.length ?? 0);
  return text.length <= room ? text : text.slice(0, room).toWellFormed() + CUT;
}

const GUARD = new RegExp(String.raw`'(?=[\s"]*[${SIGNS}])|^'(?=[\t\r])`, "g");

/** For comparing a cell with what it was written from: without any apostrophe that could be a guard. */
export function withoutGuards(text: string): string {
  return text.replace(GUARD, "");
}
