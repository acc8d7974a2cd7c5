import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import { withoutCiCommands } from "../../core/ci-commands.ts";
import { percentage } from "../../core/phrases.ts";
import type { Figure, Interval } from "../../stats/intervals.ts";

// Styles travel as Unicode noncharacters, and become escape codes only on the way out. That lets
// the writer strip every control character from everything, whoever composed the text.
const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;
const STYLES = Object.keys(CODES);
const FIRST_MARK = 0xfdd0;
const MARKS = /[\ufdd0-\ufdd5]/g;
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export type Style = keyof typeof CODES;

export function paint(style: Style, text: string): string {
  const mark = (name: Style): string => String.fromCharCode(FIRST_MARK + STYLES.indexOf(name));
  return mark(style) + text + mark("plain");
}

function withoutControls(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, "");
}

/** Text that cannot move the cursor, retitle the window, reorder the line or command CI. */
export function printable(text: string, colour = false): string {
  return withoutCiCommands(withoutControls(text)).replace(MARKS, (mark) =>
    colour ? `\u001b[${Object.values(CODES)[mark.charCodeAt(0) - FIRST_MARK]}m` : "",
  );
}

export function oneLine(text: string): string {
  return withoutControls(text).replace(/[\n\t]+/g, " ");
}

/** The columns that one line takes up. */
function widthOf(text: string): number {
  return stringWidth(text.replace(MARKS, ""));
}

/** Breaks prose between words to fit the terminal, each line starting with `indent`. */
export function wrap(text: string, indent = ""): string {
  const room = Math.max(30, Math.min(process.stdout.columns || 100, 100) - widthOf(indent));
  const lines: string[] = [];
  for (const paragraph of withoutControls(text).trim().split(/\n+/)) {
    let used = Number.POSITIVE_INFINITY;
    for (const word of paragraph.trim().split(/\s+/)) {
      const width = widthOf(word);
      const fits = used + 1 + width <= room;
      lines.push(fits ? `${lines.pop()} ${word}` : indent + word);
      used = fits ? used + 1 + width : width;
    }
  }
  return lines.join("\n");
}

export type Cell = string | number | null | undefined;

const NUMERIC = /^[-+$]?[\d.,]+%?$|^–$|^$/;

/** Aligned columns, with numbers to the right and a dash for a value that is missing. */
export function table(headers: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const body = rows.map((row) => headers.map((_, index) => oneLine(String(row[index] ?? "–"))));
  const columns = headers.map((header, index) => {
    const cells = body.map((row) => row[index] ?? "");
    return {
      width: cells.reduce((widest, cell) => Math.max(widest, widthOf(cell)), widthOf(header)),
      numeric: cells.every((cell) => NUMERIC.test(cell)),
    };
  });
  const line = (cells: readonly string[]): string =>
    columns
      .map(({ width, numeric }, index) => {
        const cell = cells[index] ?? "";
        const gap = " ".repeat(Math.max(0, width - widthOf(cell)));
        return numeric ? gap + cell : cell + gap;
      })
      .join("  ")
      .trimEnd();
  return [paint("dim", line(headers.map(oneLine))), ...body.map(line)].join("\n");
}

/** A row for each item, with each header beside the function that gives its cell. */
export function tableOf<Item>(
  items: readonly Item[],
  columns: Record<string, (item: Item) => Cell>,
): string {
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  return table(Object.keys(columns), rows);
}

/** One "Label  value" line for each field that has a value. */
export function fields(values: Record<string, Cell>): string {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  const width = Math.max(...given.map(([label]) => widthOf(label)));
  return given
    .map(([label, value]) => `${paint("dim", label.padEnd(width))}  ${oneLine(String(value))}`)
    .join("\n");
}

/** A score or other measure to a fixed number of places, or a dash where there is none. */
export function decimal(value: number | null | undefined, places = 2): string {
  return value?.toFixed(places) ?? "–";
}

/** An ISO 8601 time to the minute, or a dash where there is none. */
export function minute(time: string | null): string {
  return time?.slice(0, 16).replace("T", " ") ?? "–";
}

export type Format = (value: number | null | undefined) => string;

export const score: Format = (value) => decimal(value, 3);

export const signed: Format = (value) => `${(value ?? 0) > 0 ? "+" : ""}${score(value)}`;

export const percent: Format = (value) => (typeof value === "number" ? percentage(value) : "–");

/** "0.612 to 0.701", or a dash where there is no interval. */
export function range(interval: Interval | null | undefined, format: Format = score): string {
  return interval ? `${format(interval.low)} to ${format(interval.high)}` : "–";
}

/** "0.655 (0.612 to 0.701)". */
export function figure({ value, interval }: Omit<Figure, "n">, format: Format = score): string {
  return interval ? `${format(value)} (${range(interval, format)})` : format(value);
}

/** Joins the parts of a report that have something to say, with an empty line between. */
export function sections(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
