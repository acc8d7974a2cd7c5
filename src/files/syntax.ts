import type { AssayError } from "../core/errors.ts";
import { inputError } from "../core/errors.ts";

export type Path = readonly (string | number)[];

/** What parsing YAML or JSON gives. */
export interface Parsed {
  value: unknown;
  /** The line of what is at `path`, or else of the nearest thing that would hold it. */
  lineOf(path: Path): number;
}

/** A place in a file, as editors and terminals link to it. */
export function placeIn(name: string, line: number): string {
  return `${name}:${line}`;
}

export function syntaxError(name: string, line: number, cause: string, hint?: string): AssayError {
  return inputError(`${placeIn(name, line)}: ${cause}`, hint);
}

/** Turns offsets in `text` into line numbers. The line breaks are found on first use. */
export function lineFinder(text: string): (offset: number) => number {
  let breaks: number[] | undefined;
  return (offset) => {
    breaks ??= Array.from(text.matchAll(/\n/g), ({ index }) => index);
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

/** Data copied from a chat or a page, without the code fence around it. Lines keep their numbers. */
export function unfenced(text: string): string {
  const opening = /^(\s*)```\w*\n/.exec(text);
  const trimmed = text.trimEnd();
  if (!opening || !trimmed.endsWith("\n```")) return text;
  return `${opening[1]}\n${trimmed.slice(opening[0].length, -3)}`;
}
