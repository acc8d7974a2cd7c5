import { percentage } from "../../core/phrases.ts";
import type { Figure, Interval } from "../../stats/intervals.ts";
import { decimal } from "../terminal/table.ts";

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
