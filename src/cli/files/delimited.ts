import Papa from "papaparse";
import { looseName } from "../../core/values.ts";
import type { Grid } from "./columns.ts";
import { lineFinder, syntaxError } from "./syntax.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** For a file of one column, whose commas are text. */
const NO_SEPARATOR = "\0";
const ROWS_ABOVE_HEADER = 50;

interface Layout {
  separator: string;
  /** How many rows, blank ones too, come before the header. */
  skip: number;
  header: string[];
  recognised: number;
}

const filled = (cells: readonly string[]): number => cells.filter((cell) => cell.trim()).length;

/** CSV or TSV. `known` holds the loose names by which the header row is told from a title. */
export function parseDelimited(source: string, name: string, known: Set<string>): Grid {
  // Excel's first line `sep=;` is blanked, not removed, so that the lines keep their numbers.
  const [directive = "", stated] =
    /^"?sep=(.)"?[,;\t]*$/im.exec(source.split("\n", 1)[0] ?? "") ?? [];
  const text = source.slice(directive.length);
  const layout = findLayout(text, stated ? [stated] : SEPARATORS, known);
  if (!layout) return { headers: [], records: [] };
  const { header, skip } = layout;
  const isPadded = header.slice(1).some((cell) => /^ +\S/.test(cell));
  const lineAt = lineFinder(text);
  const records: Grid["records"] = [];
  let [index, offset] = [-1, 0];
  Papa.parse<string[]>(text, {
    delimiter: header.length > 1 ? layout.separator : NO_SEPARATOR,
    newline: "\n",
    // Papa's fast mode gives quote marks no meaning.
    fastMode: isUnquoted(text, layout) || undefined,
    step({ data, errors, meta }) {
      const line = lineAt(offset);
      [index, offset] = [index + 1, meta.cursor];
      if (errors.length > 0) {
        const hint = 'Put the whole cell in quotes, and write each quote inside it twice: "".';
        throw syntaxError(name, line, "A quote that starts a cell does not end it.", hint);
      }
      const repeatsHeader = header.length > 1 && header.every((cell, at) => cell === data[at]);
      if (index <= skip || filled(data) === 0 || repeatsHeader) return;
      if (filled(data.slice(header.length)) > 0) {
        const cause = `This row has ${data.length} cells, and the header has ${header.length}.`;
        const hint = `A cell that holds ${JSON.stringify(layout.separator)} needs "quotes" right around it.`;
        throw syntaxError(name, line, cause, hint);
      }
      records.push({ line, cells: isPadded ? data.map(unpadded) : data });
    },
  });
  const last = records.at(-1);
  if (last && records.length > 1 && isSummary(last.cells as string[])) {
    const cause = `"${last.cells[0]}" looks like a summary of the rows above it.`;
    throw syntaxError(name, last.line, cause, "Remove the row, or give it another name.");
  }
  return { headers: header.map(unpadded), records };
}

/** Many programs write tab-separated text with no quoting, so that a cell may start with a quote. */
function isUnquoted(text: string, { separator, header, skip }: Layout): boolean {
  if (separator !== "\t" || header.length < 2 || !text.includes('"')) return false;
  const lines = text.split("\n").slice(skip);
  return (
    lines.every((line) => line === "" || line.split("\t").length === header.length) &&
    Papa.parse(text, { delimiter: separator, newline: "\n" }).errors.length > 0
  );
}

/** A space before its opening quote has hidden from the parser that the cell is quoted. */
function unpadded(cell: string): string {
  return /^ +"(.*)" *$/s.exec(cell)?.[1]?.replaceAll('""', '"') ?? cell.trim();
}

function isSummary([label = "", ...figures]: string[]): boolean {
  const isLabel = /^((grand )?total|sum|average|mean):?$/i.test(label.trim());
  return isLabel && filled(figures) > 0 && figures.every((cell) => /^[-\d\s.,%]*$/.test(cell));
}

/** The separator and row that give the most known headers; then the widest; then the first. */
function findLayout(text: string, separators: string[], known: Set<string>): Layout | undefined {
  const layouts = separators.flatMap((separator) => {
    const config = { delimiter: separator, newline: "\n", preview: ROWS_ABOVE_HEADER } as const;
    let widestAbove = 0;
    return Papa.parse<string[]>(text, config).data.flatMap((header, skip) => {
      const recognised = new Set(header.map(unpadded).map(looseName)).intersection(known).size;
      // Below a row of several cells, one familiar word is more likely data than a header.
      const plausible = widestAbove === 0 || recognised > (widestAbove > 1 ? 1 : 0);
      const couldFollowTitle = widestAbove === 1 && filled(header) > 1;
      widestAbove = Math.max(widestAbove, filled(header));
      const isCandidate = filled(header) > 0 && (plausible || couldFollowTitle);
      return isCandidate ? { separator, skip, header, recognised } : [];
    });
  });
  return layouts.sort(
    (a, b) =>
      b.recognised - a.recognised ||
      filled(b.header) - filled(a.header) ||
      a.skip - b.skip ||
      b.header.length - a.header.length,
  )[0];
}
