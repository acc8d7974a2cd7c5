// Uses a library's decoder, since some releases of Node read windows-1252 as Latin-1.
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { inputError } from "../core/errors.ts";
import { lineFinder } from "./syntax.ts";

const NAME_IT =
  'Add --encoding windows-1252 for Excel\'s plain CSV, or --encoding utf-16 for its "Unicode Text" and for PowerShell. ' +
  'Or save it as UTF-8, which a spreadsheet calls "CSV UTF-8".';
/** What to do with a file that is not text, by the ending of its name. */
const ADVICE: [ending: RegExp, advice: string][] = [
  [/\.xls[xm]$/i, "A workbook is read only as a table of rows, as by `assay batch`."],
  [/\.(xlsb?|ods|numbers)$/i, 'Save it as .xlsx or as "CSV UTF-8".'],
  [/\.(parquet|arrow|feather)$/i, "Save it as CSV or JSON Lines."],
  [/\.(gz|zip|bz2|xz|zst)$/i, "Unpack it first."],
];

/**
 * A file's text, with lines that end in \n whichever system saved it. Without `encoding` the file
 * must be UTF-8, and a refusal does not offer `--encoding`.
 */
export function decodeText(bytes: Uint8Array, name: string, encoding?: string): string {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const general = encoding ? NAME_IT : "Save it as UTF-8.";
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
    const hint = `Remove it. If the file is UTF-16, ${encoding ? "add --encoding utf-16" : "save it as UTF-8"}.`;
    throw inputError(`${cause}: line ${line} holds a NUL character.`, advice ?? hint);
  }
  // A lone CR ends lines only where the first line ends so. Elsewhere it is part of the text.
  return text.replace(/^[^\r\n]*\r+[^\r\n]/.test(text) ? /\r\n?/g : /\r\r?\n/g, "\n");
}
