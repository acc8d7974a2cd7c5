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
export interface Merge {
  column: number;
  from: number;
  to: number;
}

export function columnNumber(letters: string): number {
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
export function numberShower(styles: string, largest: number): (sheet: string) => string {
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
export function mergesIn(textOf: (path: string) => string): Map<string, Merge[]> {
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
