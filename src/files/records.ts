import { AssayError, inputError } from "../core/errors.ts";
import { hasTooManyValues } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { count } from "../core/phrases.ts";
import { isRecord } from "../core/values.ts";
import { readMessage } from "../subject/conversation/message.ts";
import { isYamlName, parseDocument, withinDepth } from "./document.ts";
import { type Bounds, type Grid, headerKey, refusePast, requireRoom } from "./grid.ts";
import { parseJson, withoutNotFinite } from "./json.ts";
import { placeIn, syntaxError } from "./text.ts";

interface Item {
  value?: unknown;
  fault?: string;
  /** Finding a line in a JSON array is slow, and seldom asked for. */
  line(): number;
}

/** With more unreadable lines than this, the file is not JSON Lines and is refused whole. */
const MOST_UNREADABLE_LINES = 1000;

/** JSON Lines, or a list in JSON or YAML. The headers are the fields of all its objects. */
export function parseRecords(text: string, name: string, known: Set<string>, bounds: Bounds): Grid {
  if (isYamlName(name) && text.length > bounds.yamlBytes)
    refusePast(name, `${bounds.yamlBytes / 1024} KiB of YAML`, bounds);
  if (hasTooManyValues(text, bounds.values))
    refusePast(name, count(bounds.values, "value"), bounds);
  const isLines = /\.(jsonl|ndjson)$/i.test(name)
    ? !/^\s*(\[|\{\s*\n)/.test(text)
    : !isYamlName(name) && /^\s*\{.*\}[ \t,]*\n\s*\S/.test(text);
  const headers: string[] = [];
  const positions = new Map<string, number>();
  const positionOf = (field: string): number => {
    const key = known.has(headerKey(field)) ? headerKey(field) : field;
    if (!positions.has(key)) positions.set(key, headers.push(field) - 1);
    if (headers.length > LIMITS.rowFields) {
      throw inputError(
        `The rows of ${name} have over ${LIMITS.rowFields} different fields.`,
        "Give each row the same fields. Put an id in a field's value, and not in its name.",
      );
    }
    return positions.get(key) ?? 0;
  };
  const items = isLines ? itemsOfLines(text, name, bounds) : itemsOfList(text, name, known);
  requireRoom(name, items.length, bounds);
  const records = items.map(({ value, fault, line }) => {
    if (!isRecord(value)) fault ??= "A row must be an object with fields.";
    const cells: unknown[] = [];
    for (const [field, cell] of Object.entries(isRecord(value) ? value : {})) {
      const position = positionOf(field);
      if (position in cells) fault = `"${field}" is given twice.`;
      cells[position] = cell;
    }
    return {
      cells,
      fault,
      get line() {
        return line();
      },
    };
  });
  const [first] = records;
  if (first?.fault && headers.length === 0) throw syntaxError(name, first.line, first.fault);
  return { headers, records, isTyped: true };
}

function itemsOfLines(text: string, name: string, bounds: Bounds): Item[] {
  let [rows, unreadable] = [0, 0];
  return text.split("\n").flatMap((written, index): Item | Item[] => {
    const json = written.trim().replace(/,$/, "");
    if (/^($|#|\/\/)/.test(json)) return [];
    requireRoom(name, ++rows, bounds);
    const line = (): number => index + 1;
    try {
      return {
        value: withinDepth(name, () => parseJson(withoutNotFinite(json), name, line())).value,
        line,
      };
    } catch (error) {
      if (!(error instanceof AssayError) || ++unreadable > MOST_UNREADABLE_LINES) throw error;
      return { fault: error.message.replace(`${placeIn(name, line())}: `, ""), line };
    }
  });
}

/** The list may be the one list in an object, as in `{"items": […]}`. A lone object is one row. */
function itemsOfList(text: string, name: string, known: Set<string>): Item[] {
  const { value, lineOf } = parseDocument(text, name, (field) => known.has(headerKey(field)));
  const itemsAt = (list: unknown[], ...path: string[]): Item[] =>
    list.map((item, index) => ({ value: item, line: () => lineOf([...path, index]) }));
  if (Array.isArray(value)) return itemsAt(value);
  const lone = [{ value, line: () => lineOf([]) }];
  if (!isRecord(value)) return lone;

  const columnsOf = (row: object): string[] =>
    Object.keys(row).filter((field) => known.has(headerKey(field)));
  const namesColumn = (row: object): boolean => columnsOf(row).length > 0;
  const [path = "", frameRows] = rowsOfFrame(value) ?? [];
  if (frameRows?.some(namesColumn)) return itemsAt(frameRows, path);

  // "data" is a column, and also what many programs call their list of rows.
  const mayHoldRows = (field: string, rows: object[]): boolean =>
    !known.has(headerKey(field)) ||
    (field === "data" && columnsOf(value).length === 1 && rows.some(namesColumn));
  const [list, another] = Object.entries(value).filter(
    ([field, item]) => Array.isArray(item) && item.every(isRecord) && mayHoldRows(field, item),
  );
  const rows = list && !another ? (list[1] as object[]) : undefined;
  const isWrapper = list && rows && (rows.some(namesColumn) || !namesColumn(value));
  return isWrapper ? itemsAt(rows, list[0]) : lone;
}

type Rows = Record<string, unknown>[];

/**
 * The rows of a data frame that was saved as one object, and the field to find their lines in. Read
 * as a single row, the whole table would be judged as one subject.
 */
function rowsOfFrame(frame: Record<string, unknown>): [path: string, Rows] | undefined {
  const { columns, data } = frame;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray)) {
    const rowOf = (cells: unknown[]) => columns.map((name, at) => [name, cells[at]]);
    return ["data", data.map((cells) => Object.fromEntries(rowOf(cells)))];
  }
  const names = Object.keys(frame);
  const cells = Object.values(frame);
  const isIndexed = names.length > 0 && names.every((name) => /^\d+$/.test(name));
  if (isIndexed && cells.every(isRecord)) return [names[0] ?? "", cells];
  const lists = cells.map(cellsOf);
  const [first] = lists;
  if (!first || names.length < 2) return undefined;
  if (!lists.every((cells) => cells?.length === first.length)) return undefined;
  const rowAt = (index: number) => names.map((name, at) => [name, lists[at]?.[index]]);
  return [names[0] ?? "", first.map((_, index) => Object.fromEntries(rowAt(index)))];
}

/** A column is a list, or an object keyed by row number. The turns of a conversation are not one. */
function cellsOf(column: unknown): unknown[] | undefined {
  if (Array.isArray(column)) {
    return column.some((cell) => isRecord(cell) && ("role" in cell || readMessage(cell)))
      ? undefined
      : column;
  }
  const isNumbered = isRecord(column) && Object.keys(column).every((row) => /^\d+$/.test(row));
  return isNumbered ? Object.values(column) : undefined;
}
