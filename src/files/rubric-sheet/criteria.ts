// The rows of a rubric's sheet, as criteria and their groups.
import { inputError } from "../../core/errors.ts";
import { defined } from "../../core/values.ts";
import { keyMaker } from "../../rubric/names.ts";
import type { Criterion, LevelsScale } from "../../rubric/schema.ts";
import { numberReader } from "../numbers.ts";
import { placeIn } from "../text.ts";
import { BARE_NUMBER, type Column, type Layout, oneLine, type Row } from "./layout.ts";
import { numberIn } from "./levels.ts";

export const SHARED_SCALE = "levels";

const FIGURE = String.raw`(\d+(?:[.,]\d+)?)`;
const UNIT = String.raw`(?:%|[x×]|pts?\.?|points?|marks?)`;
/** "Accuracy (30%)", "Accuracy - 3 pts", "Accuracy x3" or "Accuracy [weight 3]". */
const WEIGHT_IN_NAME = new RegExp(
  String.raw`[\s:–—-]*[([]?(?:(?<!\p{L})(?:[x×]|weight:?)\s*${FIGURE}%?|(?<=[([:\s–—-])${FIGURE}\s*${UNIT})[)\]]?$`,
  "iu",
);
const POINTS_IN_CELL = /\d+(?:[.,]\d+)?\s*(?:pts?|points?|marks?)\b/i;
const YES = /^(y|yes|x|true|1|✓|✔)$/i;
const NO = /^(n|no|false|0|-|)$/i;

interface Placed {
  row: Row;
  group: string;
  /** The row that heads its group, if one does. */
  heading?: Row;
}

export class CriteriaReader {
  readonly notes: string[] = [];
  readonly scales: Record<string, LevelsScale> = {};
  readonly #layout: Layout;
  readonly #keyFor = keyMaker();

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  #cell(row: Row, column: Column): string {
    return row.cells[this.#layout.columns[column] ?? -1] ?? "";
  }

  /** A name may have more lines below it, which describe it. One that gives its weight joins the first. */
  #lines(row: Row): string[] {
    const [first = "", ...more] = this.#cell(row, "criterion").split("\n");
    const weight = more.find(
      (line) => ` ${line.trim()}`.replace(WEIGHT_IN_NAME, "") === "" && line.trim(),
    );
    return [oneLine(`${first} ${weight ?? ""}`), ...more.filter((line) => line !== weight)];
  }

  #title(row: Row): string {
    return this.#lines(row)[0] || oneLine(this.#cell(row, "group"));
  }

  #name(row: Row): string {
    return this.#title(row).replace(WEIGHT_IN_NAME, "");
  }

  #anchors(row: Row): [string, string][] {
    return this.#layout.levels.flatMap(({ at, label }) =>
      row.cells[at] ? [[label, row.cells[at]]] : [],
    );
  }

  /** Each level's points, where the row's own cells give them: "Thorough (40 pts)". */
  #points(row: Row): [string, number][] | undefined {
    const anchors = this.#anchors(row);
    const points = anchors.flatMap(([label, cell]): [string, number][] => {
      const number = numberIn(
        BARE_NUMBER.test(cell) ? cell : (POINTS_IN_CELL.exec(cell)?.[0] ?? ""),
      );
      return number === undefined || number < 0 ? [] : [[label, number]];
    });
    const isGraded = new Set(points.map(([, number]) => number)).size > 1;
    return isGraded && points.length === anchors.length ? points : undefined;
  }

  #refuse(row: Row, cause: string, hint: string): never {
    throw inputError(`${placeIn(this.#layout.file, row.line)}: ${cause}`, hint);
  }

  /** A percent sign is dropped, so that 30% and 30 in one column weigh the same. */
  #writtenWeight(row: Row): string {
    const cell = this.#cell(row, "weight").replace(/^[x×]\s*|\s*([%x×]|pts?\.?|points?)$/gi, "");
    const [, before, after] = WEIGHT_IN_NAME.exec(this.#title(row)) ?? [];
    const points = this.#points(row)?.map(([, number]) => number);
    return cell || before || after || (points ? String(Math.max(...points)) : "");
  }

  /** Siblings have a weight each, or none has. */
  #weights(rows: Row[]): (number | undefined)[] {
    const written = rows.map((row) => this.#writtenWeight(row));
    const read = numberReader(written, "Weight");
    return rows.map((row, at) => {
      if (written[at]) return read(written[at]);
      if (written.every((cell) => !cell)) return undefined;
      return this.#refuse(row, "This row has no weight, and others have.", "Give it one.");
    });
  }

  #scale(row: Row, key: string): string {
    const points = this.#points(row);
    const most = Math.max(...(points ?? []).map(([, number]) => number));
    const levels = points
      ? points.map(([label, number]) => ({ label, value: Number((number / most).toFixed(4)) }))
      : this.#layout.levels.map(({ label, value }) => ({ label, value }));
    const name = points ? `${key}-points` : SHARED_SCALE;
    this.scales[name] = { type: "levels", levels: levels.sort((a, b) => a.value - b.value) };
    return name;
  }

  /** Its worst level alone fails the subject. */
  #gate(row: Row, scale: string): Criterion["gate"] {
    const cell = this.#cell(row, "gate");
    if (NO.test(cell)) return undefined;
    if (YES.test(cell)) return { minimum: this.scales[scale]?.levels[1]?.value };
    return this.#refuse(row, "It is not clear whether this is a gate.", "Write yes or no.");
  }

  #leaf(row: Row, weight: number | undefined): Criterion {
    const [title, ...more] = this.#lines(row);
    if (!title) this.#refuse(row, "This row names no criterion.", "Name it, or remove the row.");
    const name = this.#name(row);
    const key = this.#cell(row, "key") || this.#keyFor(name);
    const scale = this.#scale(row, key);
    const anchors = this.#anchors(row).filter(([, cell]) => !BARE_NUMBER.test(cell));
    return defined({
      key,
      name,
      description: [...more, this.#cell(row, "description")].join("\n").trim() || undefined,
      weight,
      gate: this.#gate(row, scale),
      scale,
      anchors: anchors.length > 0 ? Object.fromEntries(anchors) : undefined,
    });
  }

  /** Among rows with anchors, a name alone is a heading if the sheet opens with one, or a footer. */
  #placed(): Placed[] {
    const { rows } = this.#layout;
    const isBare = (row: Row): boolean =>
      this.#anchors(row).length === 0 && !this.#cell(row, "description");
    const last = rows.findLastIndex((row) => !isBare(row));
    const hasHeadings = last > 0 && isBare(rows[0] as Row);
    let heading: Row | undefined;
    let group = "";
    return rows.flatMap((row, at) => {
      if (hasHeadings && at < last && isBare(row)) {
        [heading, group] = [row, this.#name(row)];
        this.notes.push(`"${group}" was read as the heading of a group.`);
        return [];
      }
      if (last >= 0 && at > last && !this.#writtenWeight(row)) {
        this.notes.push(`The row "${this.#title(row)}" describes no level, and was left out.`);
        return [];
      }
      // A merged cell is saved with its text in its first row alone.
      group = oneLine(this.#cell(row, "group")) || group;
      return { row, group, heading };
    });
  }

  read(): Criterion[] {
    const placed = this.#placed();
    const groups = [...Map.groupBy(placed, ({ group }) => group)];
    const headings = groups.flatMap(([, [first]]) => first?.heading ?? []);
    const headed = this.#weights(headings);
    const weightsOf = (some: Placed[]): (number | undefined)[] =>
      this.#weights(some.map(({ row }) => row));
    // Unless the groups have weights of their own, all the criteria are weighed against each other.
    if (headed[0] === undefined) weightsOf(placed);
    return groups.flatMap(([name, members], at) => {
      const weights = weightsOf(members);
      const criteria = members.map(({ row }, place) => this.#leaf(row, weights[place]));
      if (!name) return criteria;
      const sum = criteria.reduce((total, { weight = 1 }) => total + weight, 0);
      const weight = headed[at] ?? Number(sum.toPrecision(12));
      return { key: this.#keyFor(name), name, weight, criteria };
    });
  }
}
