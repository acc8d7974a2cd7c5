// A rubric's sheet as one row of headers with a row for each criterion below, however it was drawn.
import { inputError } from "../../core/errors.ts";
import { type Grid, SpoiltCell } from "../grid.ts";
import { placeIn } from "../text.ts";
import { namesLevel, numberIn, rankOf } from "./levels.ts";

export const BARE_NUMBER = /^[-–−\d.,%\s]*\d[%\s]*(pts?\.?|points?)?$/i;
/** "Name: ____", on a sheet that is to be printed. */
const TO_FILL_IN = /:\s*_*$|_{2}/;
const OF_LEVELS = /^(levels?|scores?|ratings?|grades?|points?):?$/i;
const OF_CRITERIA = /^(weight|weighting|description)s?:?$/i;

export interface Row {
  line: number;
  cells: string[];
}

interface Headed {
  headers: string[];
  /** For each column, from a row of points below the headers. */
  points: (number | undefined)[];
  rows: Row[];
}

export const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();

function textRows(file: string, { headers, records }: Grid): Row[] {
  const rows = records.map(({ line, cells }) => {
    const spoilt = cells.find((cell) => cell instanceof SpoiltCell);
    if (spoilt) throw inputError(`${placeIn(file, line)}: A cell ${spoilt.cause}.`);
    return { line, cells: headers.map((_, at) => String(cells[at] ?? "").trim()) };
  });
  const all = [{ line: 1, cells: headers }, ...rows];
  const first = all.findIndex(({ cells }) => cells.some((cell) => cell && !TO_FILL_IN.test(cell)));
  const table = all.slice(Math.max(0, first));
  const used = headers.map((_, at) => table.some(({ cells }) => cells[at]));
  return table.map(({ line, cells }) => ({ line, cells: cells.filter((_, at) => used[at]) }));
}

/** Some sheets have their levels down the side. */
function upright(rows: Row[]): Row[] {
  const [corner = "", ...across] = rows[0]?.cells ?? [];
  const down = rows
    .slice(1)
    .flatMap(({ cells: [name = ""] }) => (OF_CRITERIA.test(name) ? [] : name));
  const areRanks = down.every((one) => rankOf(one) !== undefined) && !across.some(namesLevel);
  const isTurned =
    (OF_LEVELS.test(corner) || areRanks) && down.length > 1 && down.every(namesLevel);
  if (!isTurned) return rows;
  return [corner, ...across].map((_, at) => ({
    line: 1,
    cells: rows.map(({ cells }, row) => (at + row === 0 ? "" : (cells[at] ?? ""))),
  }));
}

/** The header may go on in a second row, with the levels' points or their names. */
export function headed(file: string, grid: Grid): Headed {
  const [top, next, ...rest] = upright(textRows(file, grid));
  const headers = (top?.cells ?? []).map(oneLine);
  const [lead = "", ...more] = next?.cells ?? [];
  // Text under a header such as "Criterion" makes it a criterion's row, whose first cell is empty.
  const isOfLevel = (cell: string, at: number): boolean => {
    const [above = "", beside] = headers.slice(at + 1);
    return !cell || !above || beside === "" || namesLevel(above) || namesLevel(cell);
  };
  const isSecond =
    (lead === "" || OF_LEVELS.test(lead)) &&
    more.filter(Boolean).length > 1 &&
    more.every(isOfLevel);
  if (!next || !isSecond) return { headers, points: [], rows: next ? [next, ...rest] : [] };
  const below = ["", ...more.map(oneLine)];
  // A header that is merged across the levels says nothing of the first of them.
  const isMerged = below.some((cell, at) => cell && !headers[at]);
  const points = below.map((cell) =>
    !isMerged && BARE_NUMBER.test(cell) ? numberIn(cell) : undefined,
  );
  const joined = headers.map((above, at) => {
    if (!below[at] || points[at] !== undefined) return above;
    return isMerged ? (below[at] ?? "") : `${above} ${below[at]}`;
  });
  return { headers: joined, points, rows: rest };
}
