import { inputError } from "../core/errors.ts";
import { didYouMean, parsePath } from "../core/shapes.ts";
import { isRecord, looseName } from "../core/values.ts";
import { type Advice, FLAGS } from "./advice.ts";
import { type Grid, headerKey, isBlank } from "./grid.ts";
import { structureIn } from "./literals.ts";
import { ERASED_HEADER, VERDICT_HEADERS } from "./subject-cells.ts";

export interface Column {
  /** Other headers that mean the same, the likeliest first. */
  aliases?: readonly string[];
  required?: boolean;
  /** In Assay's own export, "id" and "score" are the verdict's. This keeps such a header from matching. */
  notOfVerdict?: boolean;
  /**
   * When another matching header may stand in for a blank cell. By default it may unless some row
   * fills the two differently, which would show that they hold different things.
   */
  standIns?: "always" | "never";
}

export interface ColumnOptions<Name extends string> {
  columns: Record<Name, Column>;
  /**
   * From column to header or dotted path, as in `--column NAME=HEADER`. It overrides matching by
   * name, and an empty header says that the file has no such column.
   */
  mapping?: Record<string, string | undefined>;
  advice?: Advice;
}

export interface Matched {
  /** For each column that the file has, its positions. A row is read from the first it fills. */
  positions: Map<string, number[]>;
  /** The columns that the user chose, or ruled out. */
  mapped: Set<string>;
  /** The positions that a dotted path leads into. */
  entered: Set<number>;
  /** From the position of a column that a dotted path made, to the position that it leads into. */
  starts: Map<number, number>;
}

const HEADERS_SHOWN = 30;

/** The key of every header that would be recognised. */
export function knownHeaders({ columns, mapping = {} }: ColumnOptions<string>): Set<string> {
  const names = Object.entries(columns).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  const chosen = Object.values(mapping).flatMap((to) => (to ? [to, String(parsePath(to)[0])] : []));
  return new Set([...names, ...chosen].map(headerKey));
}

export function listHeaders(headers: readonly string[]): string {
  return headers.filter(Boolean).slice(0, HEADERS_SHOWN).join(", ");
}

/** Finds each column among the grid's headers. A dotted path adds a column to the grid. */
export function matchColumns(
  file: string,
  grid: Grid,
  { columns, mapping = {}, advice = FLAGS }: ColumnOptions<string>,
): Matched {
  const { headers, records } = grid;
  const keys = headers.map(headerKey);
  const matched: Matched = {
    positions: new Map(),
    mapped: new Set(),
    entered: new Set(),
    starts: new Map(),
  };
  const { positions } = matched;
  const isFilled = (at: number): boolean => records.some(({ cells }) => !isBlank(cells[at]));
  const named = (header: string): number[] => {
    const key = headerKey(header);
    return keys.flatMap((other, at) => (other === key ? at : []));
  };
  const take = (name: string, position: number): void => {
    const header = headers[position] ?? "";
    if (named(header).filter(isFilled).length > 1) {
      throw inputError(`${file} has two columns named "${header}".`, "Rename or remove one.");
    }
    positions.set(name, [position]);
  };
  const missing = (header: string, next: string): Error =>
    inputError(
      `${file} has no column "${header}".${didYouMean(header, headers)}`,
      `Its columns are: ${listHeaders(headers)}.${next}`,
    );

  const names = Object.keys(columns);
  for (const [typed, header] of Object.entries(mapping)) {
    if (header === undefined) continue;
    const name = names.find((known) => looseName(known) === looseName(typed));
    if (!name) throw inputError(`Cannot map a column to "${typed}".`, `Use ${names.join(", ")}.`);
    matched.mapped.add(name);
    if (header === "") continue;
    const found = named(header);
    const position = found.find(isFilled) ?? found[0] ?? addPath(file, grid, header, matched);
    if (position === undefined) throw missing(header, "");
    take(name, position);
  }
  const verdicts = named(ERASED_HEADER).length > 0 ? VERDICT_HEADERS.map(headerKey) : [];
  const untaken = (name: string): number[] => {
    if (matched.mapped.has(name)) return [];
    const taken = new Set([...positions.values()].flat());
    const { aliases = [], notOfVerdict } = columns[name] ?? {};
    const all = [name, ...aliases]
      .filter((one) => !(notOfVerdict && verdicts.includes(headerKey(one))))
      .flatMap(named);
    return [...new Set(all)].filter((at) => !taken.has(at));
  };
  for (const [name, { required, standIns }] of Object.entries(columns)) {
    const found = untaken(name);
    const position = (standIns === "never" ? undefined : found.find(isFilled)) ?? found[0];
    if (position !== undefined) take(name, position);
    if (required && !positions.has(name)) {
      throw missing(name, ` ${advice.chooseColumn(name)}`);
    }
  }
  // Stand-ins are taken last, so that no column loses its own header to another's stand-ins.
  for (const [name, held] of positions) {
    const { standIns } = columns[name] ?? {};
    for (const other of standIns === "never" ? [] : untaken(name)) {
      if (standIns === "always" || held.every((at) => agree(grid, at, other))) held.push(other);
    }
  }
  return matched;
}

function agree({ records }: Grid, one: number, other: number): boolean {
  return records.every(
    ({ cells }) => isBlank(cells[one]) || isBlank(cells[other]) || cells[one] === cells[other],
  );
}

/** Adds a column of what a dotted path finds. Undefined if the path starts at no header. */
function addPath(
  file: string,
  grid: Grid,
  path: string,
  { entered, starts }: Matched,
): number | undefined {
  const steps = parsePath(path).map(String);
  const keys = grid.headers.map(headerKey);
  // A header may hold dots of its own, so the longest that fits is the start.
  const startOf = (length: number): number =>
    keys.indexOf(headerKey(steps.slice(0, length).join(".")));
  const length = steps.findLastIndex((_, at) => at > 0 && startOf(at) >= 0);
  if (length < 0) return undefined;
  const start = startOf(length);
  const found = grid.records.map(({ cells }) => follow(cells[start], steps.slice(length)));
  if (found.every((cell) => cell === undefined)) {
    const sample = opened(grid.records.find(({ cells }) => !isBlank(cells[start]))?.cells[start]);
    const fields = isRecord(sample) ? ` It has: ${listHeaders(Object.keys(sample))}.` : "";
    const hint = `Check the steps after "${grid.headers[start]}".${fields}`;
    throw inputError(`No row of ${file} has anything at "${path}".`, hint);
  }
  const position = grid.headers.push(path) - 1;
  for (const [index, { cells }] of grid.records.entries()) cells[position] = found[index];
  entered.add(start);
  starts.set(position, start);
  return position;
}

function opened(value: unknown): unknown {
  return typeof value === "string" ? structureIn(value) : value;
}

/** As in a rule's path, a number picks from a list, -1 being the last, and `*` gathers from all. */
function follow(value: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return value;
  const parent = opened(value);
  if (isRecord(parent)) return Object.hasOwn(parent, step) ? follow(parent[step], rest) : undefined;
  if (!Array.isArray(parent)) return undefined;
  if (step !== "*") return /^-?\d+$/.test(step) ? follow(parent.at(Number(step)), rest) : undefined;
  const gathered = parent.map((item) => follow(item, rest)).filter((item) => item !== undefined);
  return gathered.length > 0 || parent.length === 0 ? gathered : undefined;
}

const PATHS = { rows: 20, steps: 6, most: 100 };

/** Dotted paths to what the first rows' cells hold, for a person to choose from. */
export function pathsIn({ headers, records }: Grid): string[] {
  const paths = new Set<string>();
  const enter = (path: string, value: unknown, steps: number): void => {
    const inner = Array.isArray(value)
      ? Object.entries({ 0: value[0], ...(value.length > 1 && { "-1": value.at(-1) }) })
      : Object.entries(isRecord(value) ? value : {});
    for (const [step, item] of steps > 0 ? inner : []) {
      if (item == null || /[.[\]]/.test(step) || paths.size >= PATHS.most) continue;
      paths.add(`${path}.${step}`);
      enter(`${path}.${step}`, item, steps - 1);
    }
  };
  for (const { cells } of records.slice(0, PATHS.rows)) {
    for (const [at, header] of headers.entries()) {
      if (header) enter(header, opened(cells[at]), PATHS.steps);
    }
  }
  return [...paths];
}
