import Papa from "papaparse";
import { count } from "../core/phrases.ts";
import {
  countFilled,
  type Grid,
  type HeaderRow,
  headerRows,
  holdsData,
  likeliest,
  ROOMY,
  ROWS_ABOVE_HEADER,
  refusePast,
  requireRoom,
} from "./grid.ts";
import { lineFinder, syntaxError } from "./text.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** For a file of one column, whose commas are text. */
const NO_SEPARATOR = "\0";

interface Layout extends HeaderRow {
  separator: string;
}

/** CSV or TSV. `known` holds the keys by which the header row is told from a title. */
export function parseDelimited(
  source: string,
  name: string,
  known: Set<string>,
  bounds = ROOMY,
): Grid {
  // Excel's first line `sep=;` is blanked, not removed, so that the lines keep their numbers.
  const [directive = "", stated] =
    /^"?sep=(.)"?[,;\t]*$/im.exec(source.split("\n", 1)[0] ?? "") ?? [];
  const written = source.slice(directive.length);
  const layout = findLayout(written, stated ? [stated] : SEPARATORS, known);
  if (!layout) return { headers: [], records: [], isTyped: false };
  const text = withoutPadding(written, layout);
  const lineAt = lineFinder(text);
  const records: Grid["records"] = [];
  let header: string[] = [];
  let [index, offset] = [-1, 0];
  Papa.parse<string[]>(text, {
    delimiter: layout.header.length > 1 ? layout.separator : NO_SEPARATOR,
    newline: "\n",
    // Papa's fast mode gives quote marks no meaning.
    fastMode: isUnquoted(text, layout) || undefined,
    step({ data, errors, meta }) {
      const line = lineAt(offset);
      // In a file of one column, only quotes tell an empty cell from a blank line.
      const isEmptyCell = header.length === 1 && text.startsWith('""', offset);
      [index, offset] = [index + 1, meta.cursor];
      if (errors.length > 0) {
        const hint = 'Put the whole cell in quotes, and write each quote inside it twice: "".';
        throw syntaxError(name, line, "A quote that starts a cell does not end it.", hint);
      }
      if (index === layout.skip) header = data;
      if (index <= layout.skip || !(isEmptyCell || holdsData(data, header))) return;
      if (countFilled(data.slice(header.length)) > 0) {
        const cause = `This row has ${data.length} cells, and the header has ${header.length}.`;
        const hint = `A cell that holds ${JSON.stringify(layout.separator)} needs "quotes" right around it.`;
        throw syntaxError(name, line, cause, hint);
      }
      requireRoom(name, records.push({ line, cells: data }), bounds);
      if (records.length * header.length > bounds.values)
        refusePast(name, count(bounds.values, "cell"), bounds);
    },
  });
  return { headers: header.map(bareHeader), records, isTyped: false };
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

/**
 * Strips the padding that the header shows: one space after each separator, or all the spaces of
 * aligned columns. Nothing is stripped inside quotes.
 */
function withoutPadding(text: string, { separator, header }: Layout): string {
  const later = header.slice(1).filter((cell) => cell.trim());
  const isSpaced = later.length > 0 && later.every((cell) => cell.startsWith(" "));
  if (!isSpaced) return text;
  const isAligned = header.some((cell) => /^ {2}|\S $| {2}$/.test(cell));
  const mark = `\\u{${separator.codePointAt(0)?.toString(16)}}`;
  const cells = new RegExp(
    `(^|[\\n${mark}])(?: *("[^"]*(?:""[^"]*)*") *(?=[\\n${mark}]|$)|([^\\n${mark}]*))`,
    "gu",
  );
  return text.replace(cells, (_, before: string, quoted: string | undefined, plain: string) => {
    if (quoted) return before + quoted;
    const bare = isAligned ? plain.trim() : plain.replace(before === separator ? /^ / : /^/, "");
    // Once unpadded, text that starts with a quote would open a quoted cell, so it is escaped.
    return before + (bare !== plain && bare[0] === '"' ? `"${bare.replaceAll('"', '""')}"` : bare);
  });
}

/** Unquotes a header with a space before its opening quote, which the parser takes for text. */
function bareHeader(cell: string): string {
  return /^ +"(.*)" *$/s.exec(cell)?.[1]?.replaceAll('""', '"') ?? cell.trim();
}

function findLayout(text: string, separators: string[], known: Set<string>): Layout | undefined {
  return likeliest(
    separators.flatMap((separator) => {
      const config = { delimiter: separator, newline: "\n", preview: ROWS_ABOVE_HEADER } as const;
      const rows = Papa.parse<string[]>(text, config).data;
      const bare = rows.map((row) => row.map(bareHeader));
      return headerRows(bare, known).map((row) => ({
        ...row,
        header: rows[row.skip] ?? [],
        separator,
      }));
    }),
  );
}
