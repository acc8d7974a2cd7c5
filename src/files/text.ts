import { TextDecoder } from "@exodus/bytes/encoding.js";
import { type AssayError, inputError } from "../core/errors.ts";
import { FLAGS } from "./advice.ts";

// Uses a library's decoder, since some releases of Node read windows-1252 as Latin-1.

const OR_SAVE_IT = 'Or save it as UTF-8, which a spreadsheet calls "CSV UTF-8".';
/** What to do with a file that is not text, by the ending of its name. */
const ADVICE: [ending: RegExp, advice: string][] = [
  [/\.xls[xm]$/i, "A workbook is read only as a table of rows, as by `assay batch`."],
  [/\.(xlsb?|ods|numbers)$/i, 'Save it as .xlsx or as "CSV UTF-8".'],
  [/\.(parquet|arrow|feather)$/i, "Save it as CSV or JSON Lines."],
  [/\.(gz|zip|bz2|xz|zst)$/i, "Unpack it first."],
];

/**
 * A file's text, with lines that end in \n whichever system saved it. Without `encoding` the file
 * must be UTF-8, and a refusal does not offer to choose one.
 */
export function decodeText(
  bytes: Uint8Array,
  name: string,
  encoding?: string,
  { chooseEncoding, chooseUtf16 } = FLAGS,
): string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const general = encoding ? `${chooseEncoding} ${OR_SAVE_IT}` : "Save it as UTF-8.";
  const [, advice] = ADVICE.find(([ending]) => ending.test(name)) ?? [];
  const cause = `${name} is not ${decoder.encoding.toUpperCase()} text`;
  let text: string;
  try {
    text = decoder.decode(bytes);
  } catch {
    throw inputError(`${cause}.`, advice ?? general);
  }
  if (text.includes("\0")) {
    const line = lineFinder(text)(text.indexOf("\0"));
    const hint = `Remove it. If the file is UTF-16, ${encoding ? chooseUtf16 : "save it as UTF-8"}.`;
    throw inputError(`${cause}: line ${line} holds a NUL character.`, advice ?? hint);
  }
  // A lone CR ends lines only where the first line ends so. Elsewhere it is part of the text.
  return text.replace(/^[^\r\n]*\r+[^\r\n]/.test(text) ? /\r\n?/g : /\r\r?\n/g, "\n");
}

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
