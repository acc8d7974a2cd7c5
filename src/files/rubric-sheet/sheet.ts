// A rubric as people draw one in a spreadsheet: criteria down, levels across, anchors in the cells.
import type { ImportedRubric } from "../../api/proposals.ts";
import { inputError } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { defined } from "../../core/values.ts";
import { keyMaker } from "../../rubric/names.ts";
import type { Criterion } from "../../rubric/schema.ts";
import { type Grid, headerKey, SpoiltCell } from "../grid.ts";
import { numberReader } from "../numbers.ts";
import { openTable, type Saved } from "../table.ts";
import { placeIn } from "../text.ts";
import { type Heading, type Level, levelsOf, namesLevel, pointsIn } from "./levels.ts";

const COLUMNS = {
  name: ["criterion", "criteria", "name", "dimension", "aspect", "trait", "title"],
  group: ["group", "section", "category", "area"],
  key: ["key", "id"],
  description: ["description", "definition", "question", "details"],
  weight: ["weight", "weighting", "weights", "importance"],
  unread: ["#", "no.", "score", "points", "total", "comment", "comments", "note", "notes"],
  notApplicable: ["n/a", "na", "not applicable"],
};
type Column = keyof typeof COLUMNS;
/** By these the header row is told from a title above it. */
export const SHEET_COLUMNS = { level: { aliases: Object.values(COLUMNS).flat() } };

const SCALE = "levels";
const PASS_THRESHOLD = 0.7;
const TOTAL = /^(grand |sub-? ?)?totals?( (points|score))?\W*$/i;
const WEIGHT_IN_NAME = /\s*\((?:weight:?\s*)?(\d+(?:[.,]\d+)?)\s*(%|pts?\.?|points?)\)$/i;
const BARE_POINTS = /^[-–−\d.,%\s]+(pts?\.?|points?)?$/i;

interface Row {
  line: number;
  cells: string[];
}

const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();

function textRows(file: string, { headers, records }: Grid): Row[] {
  const rows = records.map(({ line, cells }) => {
    const spoilt = cells.find((cell) => cell instanceof SpoiltCell);
    if (spoilt) throw inputError(`${placeIn(file, line)}: A cell ${spoilt.cause}.`);
    return { line, cells: headers.map((_, at) => String(cells[at] ?? "").trim()) };
  });
  return [{ line: 1, cells: headers.map(oneLine) }, ...rows];
}

/** Some sheets have their levels down the side. */
function upright(rows: Row[]): Row[] {
  const across = rows[0]?.cells.slice(1).filter(Boolean) ?? [];
  const down = rows.slice(1).map(({ cells }) => cells[0] ?? "");
  const isSaid = /^(levels?|scores?|ratings?|grades?|points)$/i.test(rows[0]?.cells[0] ?? "");
  const isTurned = down.length > 1 && down.every(namesLevel);
  if (!isTurned || (!isSaid && across.filter(namesLevel).length > 1)) return rows;
  return (rows[0]?.cells ?? []).map((_, at) => ({
    line: 1,
    cells: rows.map(({ cells }, row) => (at + row === 0 ? "" : (cells[at] ?? ""))),
  }));
}

function columnsOf(headers: string[]): (Column | undefined)[] {
  const columns = headers.map((header) => {
    const key = headerKey(header.replace(/\(.*\)|[:%]/g, ""));
    const names = Object.keys(COLUMNS) as Column[];
    return names.find((name) => COLUMNS[name].map(headerKey).includes(key));
  });
  if (columns.includes("name")) return columns;
  // With no header that says so, the criteria are in the first column that could hold them.
  const first = columns.findIndex((column) => column !== "unread" && column !== "weight");
  return columns.with(Math.max(0, first), "name");
}

class Sheet {
  readonly notes: string[] = [];
  readonly levels: Level[];
  readonly #file: string;
  readonly #rows: Row[];
  readonly #columns: (Column | undefined)[];
  readonly #keyFor = keyMaker();

  constructor(file: string, [header, ...rows]: Row[]) {
    const headers = (header?.cells ?? []).map(oneLine);
    this.#file = file;
    this.#columns = columnsOf(headers);
    const open = [...headers.keys()].filter((at) => !this.#columns[at]);
    const below = open.map((at) => rows[0]?.cells[at] ?? "").filter(Boolean);
    const arePoints = below.length > 1 && below.every((cell) => BARE_POINTS.test(cell));
    const isRowOfPoints = arePoints && /^(points?|scores?|)\W*$/i.test(this.#cell(rows[0], "name"));
    const points = isRowOfPoints ? rows.shift()?.cells : undefined;
    this.#rows = rows.filter((row) => !TOTAL.test(this.#cell(row, "name")));
    const headings = open.flatMap((at): Heading[] =>
      headers[at] ? [{ at, label: headers[at], points: pointsIn(points?.[at] ?? "") }] : [],
    );
    this.levels = levelsOf(file, headings);
    for (const [at, header] of headers.entries()) {
      const column = this.#columns[at];
      const isRead = column
        ? column !== "unread" && column !== "notApplicable" && this.#columns.indexOf(column) === at
        : this.levels.some((level) => level.at === at);
      if (isRead || !this.#rows.some(({ cells }) => cells[at])) continue;
      this.notes.push(`The column ${header ? `"${header}"` : at + 1} was left out.`);
    }
  }

  get allowsNotApplicable(): boolean {
    return this.#columns.includes("notApplicable");
  }

  #cell(row: Row | undefined, column: Column): string {
    return row?.cells[this.#columns.indexOf(column)] ?? "";
  }

  #anchors(row: Row | undefined): [string, string][] {
    return this.levels.flatMap(({ at, label }) => (row?.cells[at] ? [[label, row.cells[at]]] : []));
  }

  #refuse(row: Row, cause: string, hint: string): never {
    throw inputError(`${placeIn(this.#file, row.line)}: ${cause}`, hint);
  }

  #writtenWeight(row: Row): string {
    const cell = this.#cell(row, "weight").replace(/^[x×]\s*|\s*([x×]|pts?\.?|points?)$/i, "");
    return cell || (WEIGHT_IN_NAME.exec(this.#cell(row, "name"))?.[1] ?? "");
  }

  /** A percent sign is dropped, so that 30% and 30 in one column weigh the same. */
  #weights(rows: Row[]): (number | undefined)[] {
    const written = rows.map((row) => this.#writtenWeight(row).replace("%", ""));
    const read = numberReader(written, "Weight");
    return rows.map((row, at) => {
      if (written.every((cell) => !cell)) return undefined;
      if (!written[at]) {
        this.#refuse(row, "This criterion has no weight, and others have.", "Give it one.");
      }
      return read(written[at]);
    });
  }

  #leaf(row: Row, weight: number | undefined): Criterion {
    const [title = "", ...more] = this.#cell(row, "name").split("\n");
    const name = oneLine(title).replace(WEIGHT_IN_NAME, "");
    if (!name) this.#refuse(row, "This row names no criterion.", "Name it, or remove the row.");
    const anchors = this.#anchors(row);
    return defined({
      key: this.#cell(row, "key") || this.#keyFor(name),
      name,
      description: [...more, this.#cell(row, "description")].join("\n").trim() || undefined,
      weight,
      scale: SCALE,
      anchors: anchors.length > 0 ? Object.fromEntries(anchors) : undefined,
    });
  }

  /** A name alone, above a row with anchors, is the heading of a group. */
  #isHeading(row: Row, next: Row | undefined): boolean {
    return row.cells.filter(Boolean).length === 1 && this.#anchors(next).length > 0;
  }

  criteria(): Criterion[] {
    let group = "";
    const placed = this.#rows.flatMap((row, at) => {
      const isHeading = this.#anchors(row).length === 0 && this.#isHeading(row, this.#rows[at + 1]);
      // A merged cell is saved with its text in its first row alone.
      group = oneLine(isHeading ? row.cells.join("") : this.#cell(row, "group")) || group;
      if (isHeading) this.notes.push(`"${group}" was read as the heading of a group.`);
      return isHeading ? [] : { row, group };
    });
    const weights = this.#weights(placed.map(({ row }) => row));
    const leaves = placed.map(({ row, group }, at) => ({
      group,
      leaf: this.#leaf(row, weights[at]),
    }));
    return [...Map.groupBy(leaves, ({ group }) => group)].flatMap(([name, members]) => {
      const criteria = members.map(({ leaf }) => leaf);
      if (!name) return criteria;
      // Each criterion then counts for as much as the sheet says, whatever its group.
      const sum = criteria.reduce((total, { weight = 1 }) => total + weight, 0);
      return { key: this.#keyFor(name), name, weight: Number(sum.toPrecision(12)), criteria };
    });
  }
}

/** Reads CSV, TSV or a workbook. `notes` says what was decided for the sheet, or left out of it. */
export async function rubricInSheet(
  bytes: Uint8Array,
  file: string,
  { name, ...saved }: Saved & { name: string },
): Promise<ImportedRubric> {
  const options = { ...saved, columns: SHEET_COLUMNS };
  const grid = (await openTable(bytes, file, options)).gridOf(options);
  if (grid.isTyped) throw inputError(`${file} is no spreadsheet.`, "Save it as CSV or .xlsx.");
  if (Math.max(grid.records.length, grid.headers.length) > LIMITS.criteria) {
    throw inputError(`${file} is over the limit of ${LIMITS.criteria} rows or columns.`);
  }
  const sheet = new Sheet(file, upright(textRows(file, grid)));
  const levels = sheet.levels.map(({ label, value }) => ({ label, value }));
  const criteria = sheet.criteria();
  const scores = levels.map(({ label, value }) => `"${label}" ${value}`).join(", ");
  return {
    rubric: {
      name,
      passThreshold: PASS_THRESHOLD,
      notApplicablePolicy: sheet.allowsNotApplicable ? "ExcludeAndRedistribute" : "NotAllowed",
      scales: { [SCALE]: { type: "levels", levels } },
      criteria,
    },
    notes: [`The levels score ${scores}. A score of ${PASS_THRESHOLD} passes.`, ...sheet.notes],
  };
}
