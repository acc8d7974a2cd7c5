import { AssayError, inputError, type Problem } from "../core/errors.ts";
import { count } from "../core/phrases.ts";
import { type Advice, FLAGS } from "./advice.ts";
import { type ColumnOptions, knownHeaders, type Matched, matchColumns } from "./columns.ts";
import { parseDelimited } from "./delimited.ts";
import { isYamlName } from "./document.ts";
import { type Bounds, countFilled, type Grid, isBlank, ROOMY, SpoiltCell } from "./grid.ts";
import { numberReader } from "./numbers.ts";
import { parseRecords } from "./records.ts";
import { faultSummaryRows } from "./summary-rows.ts";
import { decodeText, placeIn, unfenced } from "./text.ts";
import { gridOfSheet, isWorkbookName, sheetsIn } from "./workbook.ts";

/** How a file was saved, where the user has to say. */
export interface Saved {
  encoding?: string;
  /** A workbook's sheet. */
  sheet?: string;
}

export type TableOptions<Name extends string> = ColumnOptions<Name> & Saved & { bounds?: Bounds };

export interface Row<Name extends string> {
  /** Where the row starts in its file. */
  readonly line: number;
  /** The cell as written: text from CSV, any value from JSON. Undefined if absent or null. */
  value(column: Name): unknown;
  /** Trimmed text, for an id or a label. Undefined when the cell is blank. */
  text(column: Name): string | undefined;
  /** With either decimal mark; 75% is 0.75. Undefined when blank, and refused when unclear. */
  number(column: Name): number | undefined;
  /** The whole cell that a dotted path reads the column from. */
  around(column: Name): unknown;
  /** The header that this row has the column under. */
  headerOf(column: Name): string | undefined;
  /** Whether the row fills no known column while other rows fill several: a note, or units. */
  isStray(): boolean;
  /** The filled cells that belong to none of the columns, by header. */
  rest(): Record<string, unknown>;
}

export interface Table<Name extends string> {
  name: string;
  advice: Advice;
  headers: string[];
  /** Whether the format tells a list or a number from text, as JSON does and CSV does not. */
  isTyped: boolean;
  /** The headers of the filled columns that are never read. */
  unused: string[];
  /** The headers of the columns of which only what a dotted path names is read. */
  partlyUsed: string[];
  has(column: Name): boolean;
  /** Whether the user chose the column's header, or said that it has none. */
  isMapped(column: Name): boolean;
  /** The header that a column is read from. */
  headerOf(column: Name): string | undefined;
  /** Whether some row fills all of these. */
  fills(...columns: Name[]): boolean;
  /** Reads every row. What `read` refuses with `inputError` is gathered into one error, by line. */
  map<Item>(read: (row: Row<Name>, index: number) => Item): Item[];
}

const ROWS_NAMED = 1000;

/**
 * Reads CSV, TSV, a workbook, JSON Lines, or a list in JSON or YAML. Headers match in any case and
 * spacing. The ending of `name` tells the format, where it is a known one.
 *
 *     const table = await parseTable(bytes, "grades.csv", {
 *       columns: { id: {}, score: { aliases: ["grade"], required: true } },
 *     });
 *     const grades = table.map((row) => ({ id: row.text("id"), score: row.number("score") }));
 */
export async function parseTable<Name extends string>(
  bytes: Uint8Array,
  name: string,
  options: TableOptions<Name>,
): Promise<Table<Name>> {
  const file = await openTable(bytes, name, options);
  return tableOf(file.gridOf(options), name, options);
}

/** A file that has been unpacked or decoded. */
interface OpenTable {
  /** A workbook's sheets that hold anything. */
  sheets: string[];
  gridOf(options: TableOptions<string>): Grid;
}

/** The first step of `parseTable`, for a form that offers the sheets and headers even if the next fails. */
export async function openTable(
  bytes: Uint8Array,
  name: string,
  {
    encoding = "utf-8",
    advice,
    bounds = ROOMY,
  }: Pick<TableOptions<string>, "encoding" | "advice" | "bounds">,
): Promise<OpenTable> {
  const withRows = (grid?: Grid): Grid => {
    if (grid?.records.length) return grid;
    throw inputError(`${name} has no rows.`);
  };
  if (isWorkbookName(name)) {
    const all = await sheetsIn(bytes, name, bounds);
    return {
      sheets: all.flatMap(({ sheet, rows }) => (rows.some(countFilled) ? sheet : [])),
      gridOf: (options) => withRows(gridOfSheet(all, name, knownHeaders(options), options)),
    };
  }
  const text = unfenced(decodeText(bytes, name, encoding, advice));
  const parse = holdsRecords(text, name) ? parseRecords : parseDelimited;
  return {
    sheets: [],
    gridOf: (options) =>
      withRows(text.trim() ? parse(text, name, knownHeaders(options), bounds) : undefined),
  };
}

/** The last step of `parseTable`. */
export function tableOf<Name extends string>(
  grid: Grid,
  name: string,
  options: ColumnOptions<Name>,
): Table<Name> {
  faultSummaryRows(grid);
  const headers = [...grid.headers];
  const matched = matchColumns(name, grid, options);
  const { positions, mapped, entered } = matched;
  const labels = labelsOf(grid);
  const rowOf = rowReader(grid, labels, matched);
  const read = new Set([...positions.values()].flat());
  const fill = (cells: unknown[], among: number[] = []): boolean =>
    among.some((at) => !isBlank(cells[at]));
  return {
    name,
    advice: options.advice ?? FLAGS,
    headers,
    isTyped: grid.isTyped,
    unused: labels.filter(
      (label, at) =>
        label &&
        !read.has(at) &&
        !entered.has(at) &&
        grid.records.some((row) => fill(row.cells, [at])),
    ),
    partlyUsed: labels.filter((_, at) => entered.has(at) && !read.has(at)),
    has: (column) => positions.has(column),
    isMapped: (column) => mapped.has(column),
    headerOf: (column) => grid.headers[positions.get(column)?.[0] ?? -1],
    fills: (...columns) =>
      grid.records.some(({ cells }) =>
        columns.every((column) => fill(cells, positions.get(column))),
      ),
    map(readRow) {
      const problems: Problem[] = [];
      let bad = 0;
      const items = grid.records.flatMap((record, index) => {
        try {
          return [readRow(rowOf(record), index)];
        } catch (error) {
          if (!(error instanceof AssayError)) throw error;
          bad += 1;
          if (bad > ROWS_NAMED) return [];
          problems.push({ path: placeIn(name, record.line), message: error.message });
          return [];
        }
      });
      if (bad === 0) return items;
      throw inputError(`${name} has ${count(bad, "bad row")}.`, undefined, problems);
    },
  };
}

function holdsRecords(text: string, name: string): boolean {
  if (/\.[ct]sv$/i.test(name)) return false;
  return isYamlName(name) || /\.(nd)?json[lc]?$/i.test(name) || /^\s*[[{]/.test(text);
}

function rowReader(
  { headers, records, isTyped }: Grid,
  labels: string[],
  { positions, entered, starts }: Matched,
): (record: Grid["records"][number]) => Row<string> {
  const owners = new Map(
    [...positions].flatMap(([column, held]) => held.map((at) => [at, column] as const)),
  );
  const countRead = (cells: unknown[]): number =>
    countFilled([...owners.keys()].map((at) => cells[at]));
  const fillsSeveral = !isTyped && records.some(({ cells }) => countRead(cells) > 1);
  const readers = new Map<number, (cell: unknown) => number>();
  const readerAt = (position: number): ((cell: unknown) => number) => {
    const column = (): unknown[] => records.map(({ cells }) => cells[position]);
    const reader = readers.get(position) ?? numberReader(column(), headers[position] ?? "");
    readers.set(position, reader);
    return reader;
  };
  return (record) => {
    const { cells, fault } = record;
    const positionOf = (column: string): number => {
      const held = positions.get(column) ?? [];
      return held.find((at) => !isBlank(cells[at])) ?? held.find((at) => cells[at] != null) ?? -1;
    };
    const value = (column: string): unknown => {
      if (fault) throw inputError(fault);
      const position = positionOf(column);
      const cell = cells[position];
      if (cell instanceof SpoiltCell) throw inputError(`"${headers[position]}" ${cell.cause}.`);
      return cell ?? undefined;
    };
    const isLeftOver = (at: number): boolean => {
      const owner = owners.get(at);
      // A cell that a path leads into may hold the subject, which must not become metadata.
      return owner === undefined ? !entered.has(at) : positionOf(owner) !== at;
    };
    return {
      get line() {
        return record.line;
      },
      value,
      text: (column) => (isBlank(value(column)) ? undefined : textOf(value(column), column)),
      number: (column) =>
        isBlank(value(column)) ? undefined : readerAt(positionOf(column))(value(column)),
      around: (column) => cells[starts.get(positions.get(column)?.[0] ?? -1) ?? -1],
      headerOf: (column) => headers[positionOf(column)],
      isStray: () => fillsSeveral && countRead(cells) === 0,
      rest() {
        if (fault) throw inputError(fault);
        return Object.fromEntries(
          cells.flatMap((cell, at) => {
            const isKept = labels[at] && !isBlank(cell) && !(cell instanceof SpoiltCell);
            return isKept && isLeftOver(at) ? [[labels[at], cell]] : [];
          }),
        );
      },
    };
  };
}

function textOf(cell: unknown, column: string): string {
  if (typeof cell === "object") throw inputError(`"${column}" must be text.`);
  if (Number.isInteger(cell) && !Number.isSafeInteger(cell)) {
    throw inputError(`"${column}" has more digits than a number can hold. Put it in quotes.`);
  }
  return String(cell).trim();
}

/**
 * A label for each column: a second "note" is "note 2", and a third column with no header is
 * "column 3". A first column of whole numbers with no header is a data frame's index, and gets
 * none.
 */
function labelsOf({ headers, records }: Grid): string[] {
  const seen = new Map<string, number>();
  return headers.map((header, at) => {
    if (!header) {
      const isIndex = at === 0 && records.every(({ cells }) => /^\d*$/.test(String(cells[0])));
      return isIndex ? "" : `column ${at + 1}`;
    }
    const nth = (seen.get(header) ?? 0) + 1;
    seen.set(header, nth);
    return nth === 1 ? header : `${header} ${nth}`;
  });
}
