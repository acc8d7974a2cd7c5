import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import readWorkbook from "read-excel-file/universal";
import { AssayError, inputError } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import { looseName } from "../core/values.ts";
import { type Advice, FLAGS } from "./advice.ts";
import {
  type Bounds,
  countFilled,
  type Grid,
  type HeaderRow,
  headerRows,
  holdsData,
  likeliest,
  ROOMY,
  ROWS_ABOVE_HEADER,
  requireRoom,
  SpoiltCell,
} from "./grid.ts";

/** A spreadsheet keeps 15 digits of a number, and rounds away the rest. */
const DIGITS_KEPT = 15;
/** Programs cut a longer text to this length as they write it. */
const LONGEST_CELL = 32_767;
const UNCOMPUTED = "#UNCOMPUTED!";
/** Without #N/A, which people also use on purpose, for a missing value. */
const FORMULA_ERROR = /^#(NAME\?|REF!|VALUE!|DIV\/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!)$/;

export function isWorkbookName(name: string): boolean {
  return /\.xls[xm]$/i.test(name);
}

/** For a reader that has no use for the other sheets. */
export async function parseWorkbook(
  bytes: Uint8Array,
  name: string,
  known: Set<string>,
  sheet?: string,
): Promise<Grid> {
  return gridOfSheet(await sheetsIn(bytes, name), name, known, { sheet });
}

interface Sheet {
  sheet: string;
  rows: (string | SpoiltCell)[][];
}

/** The sheet that is named, or else the one with known headers. A row's line is its number. */
export function gridOfSheet(
  all: Sheet[],
  name: string,
  known: Set<string>,
  {
    sheet: wanted,
    advice = FLAGS,
    bounds = ROOMY,
  }: { sheet?: string; advice?: Advice; bounds?: Bounds },
): Grid {
  const sheets = all.flatMap(({ sheet, rows }) => {
    const top = rows.slice(0, ROWS_ABOVE_HEADER).map((row) => row.map(headerText));
    const found = likeliest(headerRows(top, known));
    return found ? { ...found, sheet, rows } : [];
  });
  const names = sheets.map(({ sheet }) => sheet);
  const best = likeliest(sheets);
  const isAlike = ({ recognised, header }: HeaderRow): boolean =>
    recognised >= Math.min(2, best?.recognised ?? 0) ||
    (recognised > 0 && countFilled(header) === countFilled(best?.header ?? []));
  const fitting = sheets.filter((one) =>
    wanted === undefined ? isAlike(one) : looseName(one.sheet) === looseName(wanted),
  );
  const [chosen, another] = fitting;
  if (!chosen && wanted !== undefined) {
    const cause = `${name} has no sheet "${wanted}" with rows.${didYouMean(wanted, names)}`;
    throw inputError(cause, `Its sheets are: ${names.join(", ")}.`);
  }
  if (another) {
    const cause = `${name} has a table on each of the sheets ${fitting.map(({ sheet }) => sheet).join(", ")}.`;
    throw inputError(cause, advice.chooseSheet);
  }
  const { header = [], rows = [], skip = 0 } = chosen ?? {};
  const records = rows.flatMap((cells, index) =>
    index > skip && holdsData(cells, header) ? { line: index + 1, cells } : [],
  );
  requireRoom(name, records.length, bounds);
  const headers = header.map((cell) => cell.trim());
  return { headers, records, isTyped: false, sheet: chosen?.sheet };
}

function headerText(cell: string | SpoiltCell): string {
  return typeof cell === "string" ? cell : "";
}

export async function sheetsIn(bytes: Uint8Array, name: string, bounds = ROOMY): Promise<Sheet[]> {
  try {
    const { plain, merges } = unpacked(bytes, name, bounds);
    return (await readWorkbook(plain, { trim: false })).map(({ sheet, data }) => {
      const rows = data.map((row) => row.map(cellOf));
      for (const merge of merges.get(sheet) ?? []) fillDown(rows, merge);
      return { sheet, rows };
    });
  } catch (error) {
    if (error instanceof AssayError) throw error;
    throw inputError(
      `${name} cannot be read as a workbook: it is damaged, has a password, or is another kind of file.`,
      'Save it again as .xlsx with no password, or as "CSV UTF-8".',
    );
  }
}

/** Copies a merged cell into each row that it spans: one question beside several answers. */
function fillDown(rows: (string | SpoiltCell)[][], { column, from, to }: Merge): void {
  const value = rows[from - 1]?.[column];
  for (let at = from; value && at < to; at++) {
    const row = rows[at];
    if (row?.[column] !== "" || countFilled(row) === 0) return;
    row[column] = value;
  }
}

/** The text that the same cell has in CSV, so that both give one subject. */
function cellOf(value: unknown): string | SpoiltCell {
  if (value instanceof Date) {
    const seconds = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString();
    // A time of day is stored as a moment on the day before the calendar starts.
    return seconds
      .slice(0, 19)
      .replace(/T00:00:00$|^1899-12-3\dT/, "")
      .replace("T", " ");
  }
  if (typeof value === "number") {
    if (Math.abs(value) < 10 ** DIGITS_KEPT) return String(Number(value.toPrecision(DIGITS_KEPT)));
    return new SpoiltCell(
      `has more digits than the ${DIGITS_KEPT} that a spreadsheet keeps. Format the column as text, and enter it again`,
    );
  }
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  const text = String(value ?? "");
  if (text === UNCOMPUTED) {
    return new SpoiltCell(
      "is a formula that was never computed. Open the workbook and save it, or store it as text",
    );
  }
  if (text.length === LONGEST_CELL) {
    return new SpoiltCell("was cut at the length that a cell can hold. Use CSV or JSON Lines");
  }
  if (FORMULA_ERROR.test(text)) return new SpoiltCell(`is the error ${text}. Mend its formula`);
  return text.replaceAll("\r\n", "\n");
}

/**
 * The workbook with its parts stored plain. The library sets no limit on what it inflates, and
 * inflates large parts on a thread, which a Worker does not have.
 */
function unpacked(
  bytes: Uint8Array,
  name: string,
  { unpackedBytes, workbookCells, hint }: Bounds,
): { plain: Uint8Array; merges: Map<string, Merge[]> } {
  let size = 0;
  const parts = unzipSync(bytes, {
    filter(part) {
      if (!/\.(xml|rels)$/i.test(part.name)) return false;
      size += part.originalSize;
      if (size <= unpackedBytes) return true;
      throw inputError(`${name} unpacks past the limit of ${unpackedBytes / 2 ** 20} MiB.`, hint);
    },
  });
  const textOf = (path: string): string => strFromU8(parts[path] ?? new Uint8Array());
  // XlsxWriter gives every formula the result 0, and asks that they be computed on opening.
  const isUncomputed = /\bfullCalcOnLoad="(1|true)"/.test(textOf("xl/workbook.xml"));
  const withNumbersShown = numberShower(textOf("xl/styles.xml"), 10 ** DIGITS_KEPT);
  let cells = 0;
  for (const [path, part] of Object.entries(parts)) {
    const xml = strFromU8(part);
    if (!/<(\w+:)?sheetData[\s>]/.test(xml)) continue;
    cells += areaOf(xml);
    const computed = isUncomputed ? xml.replaceAll("</f><v>0</v>", "</f>") : xml;
    parts[path] = strToU8(withNumbersShown(withErrorsAsText(computed)));
  }
  if (cells > workbookCells) {
    throw inputError(
      `${name} spans more than the limit of ${workbookCells.toLocaleString("en")} cells.`,
      "Clear any stray cell far below or beside the table, or save the sheet as CSV.",
    );
  }
  return { plain: zipSync(parts, { level: 0 }), merges: mergesIn(textOf) };
}

/** The library fills in every cell up to the furthest that has a value, and every empty row. */
function areaOf(xml: string): number {
  let [lastRow, rows, columns] = [0, 0, 0];
  const tags = /<(?:\w+:)?(?:c|row) [^<>]*?\br="([A-Z]*)(\d+)"([^<>]*)>/g;
  for (const [, letters = "", number, rest] of xml.matchAll(tags)) {
    lastRow = Math.max(lastRow, Number(number));
    if (!letters || rest?.endsWith("/")) continue;
    [rows, columns] = [Math.max(rows, Number(number)), Math.max(columns, columnNumber(letters))];
  }
  return Math.max(lastRow, rows * columns);
}

/** The library reads an error, or a formula with no result, as empty, which would then be judged. */
function withErrorsAsText(xml: string): string {
  return xml
    .replace(/(<c [^<>]*\bt=)"e"/g, '$1"str"')
    .replace(
      /<c (r="\w+")(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/g,
      `<c $1 t="str"><v>${UNCOMPUTED}</v></c>`,
    );
}

// What a workbook's XML says of how its cells are shown, which the library does not pass on.

/** A format of digits alone, perhaps after a currency sign: 00000, #,##0.00, 0.0% or "$"0.00. */
const DIGITS =
  /^(?:\[\$[^\]]*\]|&quot;.{1,3}&quot;|\\?\p{Sc})? ?[#,]*(0{1,20})(?:\.(0{1,15}))?(%)?(?:$|[;_])/u;
const BUILT_IN: Record<string, string> = { 2: "0.00", 4: "0.00", 9: "0%", 10: "0.00%", 46: "[h]" };
const NUMBER_CELL =
  /<c (r="\w+") s="(\d+)"(?: t="n")?>(?:<f[^<>]*>[^<]*<\/f>)?<v>([-+\d.eE]+)<\/v>/g;
const MERGED = /<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"/g;

type Show = (value: number) => string;

/** Cells of one column that are merged into the first. Rows count from 1, and columns from 0. */
interface Merge {
  column: number;
  from: number;
  to: number;
}

function columnNumber(letters: string): number {
  return [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}

function tagsIn(xml: string, name: string): ((attribute: string) => string)[] {
  return [...xml.matchAll(new RegExp(`<(?:\\w+:)?${name}\\s[^<>]*>`, "g"))].map(
    ([tag]) =>
      (attribute) =>
        new RegExp(`\\b${attribute}="([^"]*)"`).exec(tag)?.[1] ?? "",
  );
}

function elapsed(days: number): string {
  const seconds = Math.round(Math.abs(days) * 86_400);
  const withinHour = new Date((seconds % 3600) * 1000).toISOString().slice(14, 19);
  return `${days < 0 ? "-" : ""}${Math.floor(seconds / 3600)}:${withinHour}`;
}

/** Zeros are added as the format adds them. Nothing is rounded, since a score must keep its value. */
function showFor(format: string): Show | undefined {
  if (/^\[h+\]/i.test(format)) return elapsed;
  const [, whole, decimals = "", percent] = DIGITS.exec(format) ?? [];
  if (!whole) return undefined;
  return new Intl.NumberFormat("en", {
    style: percent ? "percent" : "decimal",
    minimumIntegerDigits: whole.length,
    minimumFractionDigits: decimals.length,
    maximumFractionDigits: Math.max(decimals.length, 12),
    useGrouping: false,
  }).format;
}

/** Gives a function that rewrites a sheet's numbers as the text that their formats show. */
function numberShower(styles: string, largest: number): (sheet: string) => string {
  const custom = new Map(
    tagsIn(styles, "numFmt").map((tag) => [tag("numFmtId"), tag("formatCode")]),
  );
  const cellStyles = styles.split(/<\/?(?:\w+:)?cellXfs\b/)[1] ?? "";
  const formats = tagsIn(cellStyles, "xf").map((tag) => tag("numFmtId"));
  const shows = new Map(
    [...new Set(formats)].map((id) => [id, showFor(custom.get(id) ?? BUILT_IN[id] ?? "")]),
  );
  return (sheet) =>
    sheet.replace(NUMBER_CELL, (cell, place: string, style: string, value: string) => {
      const show = shows.get(formats[Number(style)] ?? "");
      const isWhole = Math.abs(Number(value)) < largest;
      return show && isWhole ? `<c ${place} t="str"><v>${show(Number(value))}</v>` : cell;
    });
}

/** The merged cells of each sheet, by its name. `textOf` gives a part of the zip by its path. */
function mergesIn(textOf: (path: string) => string): Map<string, Merge[]> {
  const links = tagsIn(textOf("xl/_rels/workbook.xml.rels"), "Relationship");
  const paths = new Map(links.map((tag) => [tag("Id"), tag("Target").replace(/^\/xl\//, "")]));
  const mergesOf = (sheet: string): Merge[] =>
    [...sheet.matchAll(MERGED)].map(([, letters = "", from, to]) => ({
      column: columnNumber(letters) - 1,
      from: Number(from),
      to: Number(to),
    }));
  const unescaped = (name: string): string =>
    name.replaceAll("&apos;", "'").replaceAll("&quot;", '"').replaceAll("&amp;", "&");
  return new Map(
    tagsIn(textOf("xl/workbook.xml"), "sheet").map((tag) => [
      unescaped(tag("name")),
      mergesOf(textOf(`xl/${paths.get(tag("id"))}`)),
    ]),
  );
}
