import { inputError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { count } from "../core/phrases.ts";
import { looseName } from "../core/values.ts";

/** A file's cells under their headers, before any is given a meaning. */
export interface Grid {
  headers: string[];
  /** `fault` says why a row could not be read. */
  records: { readonly line: number; cells: unknown[]; fault?: string }[];
  /** Whether the format tells a list or a number from text, as JSON does and CSV does not. */
  isTyped: boolean;
  /** The sheet that it is, of a workbook. */
  sheet?: string;
}

/** How much a reader takes on. A Worker has far less memory than a terminal. */
export interface Bounds {
  rows: number;
  /** The cells of CSV, or the values of JSON, each of which takes far more memory than text. */
  values: number;
  yamlBytes: number;
  unpackedBytes: number;
  workbookCells: number;
  /** What to do with a file that is past them. */
  hint?: string;
}

export const ROOMY: Bounds = {
  rows: Number.POSITIVE_INFINITY,
  values: Number.POSITIVE_INFINITY,
  yamlBytes: Number.POSITIVE_INFINITY,
  unpackedBytes: LIMITS.fileBytes,
  workbookCells: LIMITS.workbookCells,
};

/** Readers ask as they go, so that the rows past the limit are never held. */
export function requireRoom(name: string, rows: number, bounds: Bounds): void {
  if (rows > bounds.rows) refusePast(name, count(bounds.rows, "row"), bounds);
}

export function refusePast(name: string, limit: string, { hint }: Bounds): never {
  throw inputError(`${name} has more than the limit of ${limit}.`, hint);
}

/** A cell whose value the spreadsheet lost. Its row is refused only if that column is read. */
export class SpoiltCell {
  readonly cause: string;

  constructor(cause: string) {
    this.cause = cause;
  }
}

export interface HeaderRow {
  /** How many rows, blank ones too, come before the header. */
  skip: number;
  header: string[];
  /** How many of its cells name a known column. */
  recognised: number;
}

export const ROWS_ABOVE_HEADER = 50;

export function isBlank(cell: unknown): boolean {
  return cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");
}

export function countFilled(cells: readonly unknown[]): number {
  return cells.filter((cell) => !isBlank(cell)).length;
}

/** Test tools mark their own columns with two underscores, so `__expected` is not "expected". */
export function isDirective(header: string): boolean {
  return header.trimStart().startsWith("__");
}

/** The form in which two spellings of a header are equal. */
export function headerKey(header: string): string {
  return (isDirective(header) ? "__" : "") + looseName(header.normalize("NFKC"));
}

/** The rows that could be the header, as opposed to a title above it or data below it. */
export function headerRows(rows: string[][], known: Set<string>): HeaderRow[] {
  let widestAbove = 0;
  return rows.flatMap((header, skip) => {
    const width = countFilled(header);
    const recognised = new Set(header.map(headerKey)).intersection(known).size;
    // Below a row of several cells, one familiar word is more likely data than a header.
    const plausible = widestAbove === 0 || recognised > (widestAbove > 1 ? 1 : 0);
    const couldFollowTitle = widestAbove === 1 && width > 1;
    widestAbove = Math.max(widestAbove, width);
    return width > 0 && (plausible || couldFollowTitle) ? { skip, header, recognised } : [];
  });
}

/** The row with the most known headers; then the widest; then the first. */
export function likeliest<Row extends HeaderRow>(rows: Row[]): Row | undefined {
  return rows.toSorted(
    (a, b) =>
      b.recognised - a.recognised ||
      countFilled(b.header) - countFilled(a.header) ||
      a.skip - b.skip ||
      b.header.length - a.header.length,
  )[0];
}

/** Whether a row below the header holds data: it is not blank, the header again, or Markdown's rule. */
export function holdsData(cells: readonly unknown[], header: readonly string[]): boolean {
  const repeatsHeader = header.length > 1 && header.every((cell, at) => cell === cells[at]);
  const isRule = cells.every((cell) => isBlank(cell) || /^\s*:?-{3,}:?\s*$/.test(String(cell)));
  return countFilled(cells) > 0 && !repeatsHeader && !(isRule && countFilled(cells) > 1);
}
