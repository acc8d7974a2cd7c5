import { extname } from "node:path";
import { AssayError, type Problem } from "../../core/errors.ts";
import { usageError } from "../errors.ts";
import { count } from "../terminal/text.ts";
import { type Grid, knownHeaders, matchColumns, type TableOptions } from "./columns.ts";
import { parseDelimited } from "./delimited.ts";
import { isYamlName } from "./document.ts";
import { numberReader } from "./numbers.ts";
import { parseRecords } from "./records.ts";
import { unfenced } from "./syntax.ts";
import { nameOf, placeIn, readText } from "./text.ts";

export interface Row<Name extends string> {
  /** Where the row starts in its file. */
  readonly line: number;
  /** The cell as written: text from CSV, any value from JSON. Undefined if absent or null. */
  value(column: Name): unknown;
  /** Trimmed text, for an id or a label. Undefined when the cell is blank. */
  text(column: Name): string | undefined;
  /** With either decimal mark; 75% is 0.75. Undefined when blank, and refused when unclear. */
  number(column: Name): number | undefined;
  /** The filled cells that belong to none of the columns, by header. */
  rest(): Record<string, unknown>;
}

export interface Table<Name extends string> {
  name: string;
  headers: string[];
  has(column: Name): boolean;
  /** The header that a column is read from. */
  headerOf(column: Name): string | undefined;
  /** Reads every row. What `read` refuses with `usageError` is gathered into one error, by line. */
  map<Item>(read: (row: Row<Name>, index: number) => Item): Item[];
}

const ROWS_NAMED = 1000;

/**
 * Reads CSV, TSV, JSON Lines, or a list in JSON or YAML. Headers match in any case and spacing.
 * A command that calls it offers `columnOption()`, which a missing column's hint names.
 *
 *     const table = await readTable(path, {
 *       columns: { id: {}, score: { aliases: ["grade"], required: true } },
 *       mapping: options.column,
 *     });
 *     const grades = table.map((row) => ({ id: row.text("id"), score: row.number("score") }));
 */
export async function readTable<Name extends string>(
  path: string,
  options: TableOptions<Name>,
): Promise<Table<Name>> {
  const name = nameOf(path);
  const text = unfenced(await readText(path));
  const parse = holdsRecords(text, name) ? parseRecords : parseDelimited;
  const grid = text.trim() ? parse(text, name, knownHeaders(options)) : undefined;
  if (!grid?.records.length) throw usageError(`${name} has no rows.`);
  const positions = matchColumns(name, grid.headers, options);
  const rowOf = rowReader(grid, positions);
  return {
    name,
    headers: grid.headers,
    has: (column) => positions.has(column),
    headerOf: (column) => grid.headers[positions.get(column) ?? -1],
    map(read) {
      const problems: Problem[] = [];
      let bad = 0;
      const items = grid.records.flatMap((record, index) => {
        try {
          return [read(rowOf(record), index)];
        } catch (error) {
          if (!(error instanceof AssayError)) throw error;
          bad += 1;
          if (bad > ROWS_NAMED) return [];
          problems.push({ path: placeIn(name, record.line), message: error.message });
          return [];
        }
      });
      if (bad > 0) throw usageError(`${name} has ${count(bad, "bad row")}.`, undefined, problems);
      return items;
    },
  };
}

function holdsRecords(text: string, name: string): boolean {
  if (/^\.[ct]sv$/i.test(extname(name))) return false;
  return isYamlName(name) || /^\.(nd)?json[lc]?$/i.test(extname(name)) || /^\s*[[{]/.test(text);
}

function isBlank(cell: unknown): boolean {
  return cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");
}

function rowReader(
  { headers, records }: Grid,
  positions: Map<string, number>,
): (record: Grid["records"][number]) => Row<string> {
  const used = new Set(positions.values());
  const others = distinct(headers)
    .map((header, position) => ({ header, position }))
    .filter(({ position }) => headers[position] && !used.has(position));
  const readers = new Map<number, (cell: unknown) => number>();
  const readerAt = (position: number): ((cell: unknown) => number) => {
    const column = (): unknown[] => records.map(({ cells }) => cells[position]);
    const reader = readers.get(position) ?? numberReader(column(), headers[position] ?? "");
    readers.set(position, reader);
    return reader;
  };
  return (record) => {
    const cellAt = (position: number): unknown => {
      if (record.fault) throw usageError(record.fault);
      return record.cells[position];
    };
    const value = (column: string): unknown => cellAt(positions.get(column) ?? -1) ?? undefined;
    return {
      get line() {
        return record.line;
      },
      value,
      text: (column) => (isBlank(value(column)) ? undefined : textOf(value(column), column)),
      number: (column) =>
        isBlank(value(column)) ? undefined : readerAt(positions.get(column) ?? -1)(value(column)),
      rest: () =>
        Object.fromEntries(
          others
            .map(({ header, position }) => [header, cellAt(position)])
            .filter(([, cell]) => !isBlank(cell)),
        ),
    };
  };
}

function textOf(cell: unknown, column: string): string {
  if (typeof cell === "object") throw usageError(`"${column}" must be text.`);
  if (Number.isInteger(cell) && !Number.isSafeInteger(cell)) {
    throw usageError(`"${column}" has more digits than a number can hold. Put it in quotes.`);
  }
  return String(cell).trim();
}

/** A second "note" becomes "note 2". */
function distinct(headers: readonly string[]): string[] {
  const seen = new Map<string, number>();
  return headers.map((header) => {
    const nth = (seen.get(header) ?? 0) + 1;
    seen.set(header, nth);
    return nth === 1 ? header : `${header} ${nth}`;
  });
}
