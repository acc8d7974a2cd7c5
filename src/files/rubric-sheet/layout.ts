// What each column of a rubric's sheet holds.
import { inputError } from "../../core/errors.ts";
import type { Advice } from "../advice.ts";
import { listHeaders } from "../columns.ts";
import { type Grid, headerKey } from "../grid.ts";
import { BARE_NUMBER, headed, type Row } from "./header.ts";
import { type Heading, type Level, levelsOf, namesLevel, rankOf } from "./levels.ts";

const SHEET_COLUMNS = {
  criterion: { aliases: ["criteria", "name", "dimension", "aspect", "trait", "title"] },
  group: { aliases: ["section", "category", "area"] },
  key: { aliases: ["id"] },
  description: { aliases: ["definition", "question", "details"] },
  weight: { aliases: ["weighting", "weights", "wt.", "importance", "max points", "max score"] },
  gate: { aliases: ["auto-fail", "critical", "must pass"] },
  /** These two are the levels at the ends, and are known only when the user names them. */
  best: { aliases: [] },
  worst: { aliases: [] },
};
export type Column = Exclude<keyof typeof SHEET_COLUMNS, "best" | "worst">;
const READ = Object.keys(SHEET_COLUMNS).slice(0, -2) as Column[];

/** By these the header row is told from the lines above it. */
export const KNOWN_COLUMNS = {
  ...SHEET_COLUMNS,
  unread: { aliases: ["score", "points", "comments", "notes"] },
};

const ROW_NUMBER = /^(#|no\.|nr\.?)$/i;
const FOR_THE_READER = /^(score|points|total|comments?|notes?)( ?\(.*\))?$/i;
const NOT_APPLICABLE = /^(n\/?a|not applicable)$/i;
export const YES = /^(y|yes|x|true|1|✓|✔)$/i;
const NO = /^(n|no|false|0|-)$/i;

export interface Layout {
  file: string;
  rows: Row[];
  columns: Partial<Record<Column, number>>;
  levels: Level[];
  allowsNotApplicable: boolean;
  /** The headers of the filled columns that are not read. */
  leftOut: string[];
}

type Mapping = Record<string, string | undefined>;

/** The position of each column that the user named, or -1 where they said that there is none. */
function chosenIn(file: string, headers: string[], mapping: Mapping): Record<string, number> {
  const chosen = Object.entries(mapping).flatMap(([name, header]) => {
    if (!Object.hasOwn(SHEET_COLUMNS, name)) {
      const names = Object.keys(SHEET_COLUMNS).join(", ");
      throw inputError(`Cannot map a column to "${name}".`, `Use ${names}.`);
    }
    if (header === undefined) return [];
    const at = header ? headers.findIndex((one) => headerKey(one) === headerKey(header)) : -1;
    if (at >= 0 || header === "") return [[name, at] as const];
    throw inputError(
      `${file} has no column "${header}".`,
      `Its columns are: ${listHeaders(headers)}.`,
    );
  });
  return Object.fromEntries(chosen);
}

function columnsIn(headers: string[], chosen: Record<string, number>): Layout["columns"] {
  const keys = headers.map((header, at) =>
    Object.values(chosen).includes(at) ? "" : headerKey(header.replace(/\(.*\)|[:%?]/g, "")),
  );
  const find = (column: Column): number => {
    const names = [column, ...SHEET_COLUMNS[column].aliases].map(headerKey);
    return chosen[column] ?? keys.findIndex((key) => names.includes(key));
  };
  const found = READ.map((column) => [column, find(column)] as const).filter(([, at]) => at >= 0);
  const columns: Layout["columns"] = Object.fromEntries(found);
  if (columns.criterion !== undefined) return columns;
  // With no header that says so, a section's questions are the criteria, or else the first column.
  const isAsked = columns.group !== undefined && columns.description !== undefined;
  const first = headers.findIndex((one, at) => !ROW_NUMBER.test(one) && at !== columns.weight);
  const criterion = isAsked ? columns.description : first;
  return { ...Object.fromEntries(found.filter(([, at]) => at !== criterion)), criterion };
}

export function layoutOf(file: string, grid: Grid, mapping: Mapping, advice: Advice): Layout {
  const { headers, points, rows } = headed(file, grid);
  const filledIn = (at: number): string[] => rows.flatMap(({ cells }) => cells[at] || []);
  const chosen = chosenIn(file, headers, mapping);
  const columns = columnsIn(headers, chosen);
  // "Critical" may head a level as well.
  if (!filledIn(columns.gate ?? -1).every((cell) => YES.test(cell) || NO.test(cell))) {
    if (chosen.gate !== undefined) throw inputError(`The gates of ${file} must be yes or no.`);
    delete columns.gate;
  }
  const open = [...headers.keys()].filter(
    (at) => !Object.values(columns).includes(at) && !ROW_NUMBER.test(headers[at] ?? ""),
  );

  const holdsNumbers = (at: number): boolean =>
    filledIn(at).length > 0 && filledIn(at).every((cell) => BARE_NUMBER.test(cell));
  const isLevel = (at: number, label: string): boolean =>
    [chosen.best, chosen.worst].includes(at) ||
    rankOf(label) !== undefined ||
    BARE_NUMBER.test(label);
  const figures = open.filter((at) => holdsNumbers(at) && !isLevel(at, headers[at] ?? ""));
  const unclear = headers[figures[0] ?? -1];
  if (unclear && columns.weight === undefined && chosen.weight === undefined) {
    throw inputError(
      `The column "${unclear}" of ${file} holds numbers, which may be the weights.`,
      `If they are, use ${advice.column("weight", unclear)}. If not, use ${advice.column("weight", "")}.`,
    );
  }

  const hasAnchors = open.some((at) => filledIn(at).length > 0);
  const headings = open.flatMap((at): Heading[] => {
    const label = headers[at] ?? "";
    const isToFillIn = hasAnchors && filledIn(at).length === 0 && !namesLevel(label);
    const isOther =
      figures.includes(at) || FOR_THE_READER.test(label) || NOT_APPLICABLE.test(label);
    return !label || isToFillIn || isOther ? [] : [{ at, label, points: points[at] }];
  });
  const end = (name: string): number | undefined =>
    chosen[name] === -1 ? undefined : chosen[name];
  const levels = levelsOf(file, headings, {
    best: end("best"),
    worst: end("worst"),
    advice: `Name the best level. ${advice.chooseColumn("best")} If some of these are no levels, name the worst too.`,
  });
  const unread = open.filter(
    (at) => filledIn(at).length > 0 && !levels.some((one) => one.at === at),
  );
  return {
    file,
    rows,
    columns,
    levels,
    allowsNotApplicable: headers.some((one) => NOT_APPLICABLE.test(one)),
    leftOut: unread.map((at) => headers[at] || `column ${at + 1}`),
  };
}
