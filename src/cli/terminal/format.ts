import { percentage } from "../../core/phrases.ts";
import type { Figure, Interval } from "../../stats/intervals.ts";
import { oneLine, paint, widthOf } from "./text.ts";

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
