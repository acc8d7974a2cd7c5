import { type Grid, isBlank } from "./grid.ts";

const WORDS =
  "(?:sub-? ?)?totals?|sum|average|avg|mean|median|overall|count|summary|pass rate|std|stdev|" +
  "accuracy|agreement|precision|recall|f1|kappa|success rate|" +
  "summe|gesamt|gesamtergebnis|mittelwert|durchschnitt|somme|moyenne|suma|promedio|totale|totaal|" +
  "gemiddelde|итого|合计|总计|合計|平均";
/** Words that say what was summed, as in "total of all rows". */
const OF_WHAT = "grand|of|all|the|rows?|scores?|cases|items|results?|ratings?|amount|values?";
const PLAIN_LABEL = new RegExp(`^(?:(?:${OF_WHAT}) )*(?:${WORDS})(?: (?:${WORDS}|${OF_WHAT}))*$`);
const ANY_LABEL = new RegExp(`^(?:\\p{L}+ )?(?:${WORDS})(?: [\\p{L}\\d]+){0,3}$`, "u");
const FIGURE = /^[-+−\d\s.,%/$€£]+$/;
const LONGEST_LABEL = 60;
/** Totals stand at the foot, often several together. */
const FOOT = 5;

type Rows = Grid["records"];

interface Label {
  text: string;
  words: string;
  hasFigures: boolean;
}

/** Marks each row that sums up the others as a fault, since it would be judged as one of them. */
export function faultSummaryRows({ records }: Grid): void {
  const labels = records.map(({ cells }, index) => {
    if (index === 0) return undefined;
    return labelOf(cells) ?? (index === records.length - 1 ? noLabel(cells) : undefined);
  });
  const data = records.filter((_, index) => !labels[index]);
  if (data.length === records.length) return;
  const alwaysFilled = Array.from(data[0]?.cells.keys() ?? []).filter((at) =>
    data.every(({ cells }) => !isBlank(cells[at])),
  );
  const hasFiguresAt = new Map<number, boolean>();
  const isUnderFigures = (at: number): boolean => {
    if (!hasFiguresAt.has(at))
      hasFiguresAt.set(
        at,
        data.some(({ cells }) => isFigure(cells[at])),
      );
    return hasFiguresAt.get(at) === true;
  };
  const lastOfData = labels.findLastIndex((label) => !label);

  const isSummary = (cells: unknown[], index: number, { words, hasFigures }: Label): boolean => {
    const hasGap = alwaysFilled.some((at) => isBlank(cells[at]));
    const isAtFoot = index > lastOfData;
    const sumsUp = (): boolean => records.length - index <= FOOT && addsUp(cells, data);
    if (words === "") return isBlank(cells[0]) && hasGap && sumsUp();
    if (!PLAIN_LABEL.test(words)) return hasFigures && isAtFoot && (hasGap || sumsUp());
    if (!hasFigures) return isAtFoot && (hasGap || isBlank(cells[0]));
    // In a column of text, a figure is just another answer, unless it counts the rows above.
    const couldBeTotal = (cell: unknown, at: number): boolean =>
      isFigure(cell) &&
      (isUnderFigures(at) ||
        Number.parseInt(String(cell), 10) === data.length ||
        /[%/]/.test(String(cell)));
    return hasGap || /^sub/.test(words) || (isAtFoot && cells.some(couldBeTotal));
  };
  for (const [index, record] of records.entries()) {
    const label = labels[index];
    if (!label || !isSummary(record.cells, index, label)) continue;
    const which = label.text ? `"${label.text}"` : "This row";
    record.fault ??= `${which} looks like a summary of the rows above it. Remove the row, or give it another name.`;
  }
}

function isFigure(cell: unknown): boolean {
  if (typeof cell !== "string") return typeof cell === "number";
  return (
    /\d|^-$/.test(cell) &&
    FIGURE.test(cell.replace(/ (rows|cases|items|questions|tests|correct|passed|failed)$/, ""))
  );
}

/** A row of bare figures, as AutoSum leaves under a table. */
function noLabel(cells: unknown[]): Label | undefined {
  const isBare = cells.every((cell) => isBlank(cell) || isFigure(cell));
  return isBare ? { text: "", words: "", hasFigures: true } : undefined;
}

/** The label of a row that holds nothing else but figures. */
function labelOf(cells: unknown[]): Label | undefined {
  const [text, ...others] = cells.filter((cell) => !isBlank(cell));
  if (typeof text !== "string" || text.length > LONGEST_LABEL) return undefined;
  const words = text
    .toLowerCase()
    .replace(/\(.*\)|: *\d[\d.,%]*( \p{L}+)?$|[:.*]/gu, "")
    .replace(/\s+/g, " ")
    .trim();
  const isLabel = PLAIN_LABEL.test(words) || ANY_LABEL.test(words);
  if (!isLabel || !others.every(isFigure)) return undefined;
  return { text: text.trim(), words, hasFigures: others.length > 0 };
}

/** Whether one of the figures is the sum or the mean of its column, to the digits that it shows. */
function addsUp(cells: unknown[], data: Rows): boolean {
  const numberIn = (cell: unknown): number => Number.parseFloat(String(cell).replace(",", "."));
  return cells.some((cell, at) => {
    const column = data.map((row) => numberIn(row.cells[at])).filter(Number.isFinite);
    if (new Set(column).size < 2) return false;
    const sum = column.reduce((total, value) => total + value, 0);
    const decimals = /[.,](\d+)/.exec(String(cell))?.[1]?.length;
    const slack = 1e-9 + (decimals ? 0.5 / 10 ** decimals : 0);
    return [sum, sum / column.length].some((value) => Math.abs(value - numberIn(cell)) <= slack);
  });
}
