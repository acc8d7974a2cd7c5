// The rows of a rubric's sheet, as criteria and their groups.
import { inputError } from "../../core/errors.ts";
import { defined } from "../../core/values.ts";
import { keyMaker } from "../../rubric/names.ts";
import type { Criterion, LevelsScale } from "../../rubric/schema.ts";
import { numberReader } from "../numbers.ts";
import { placeIn } from "../text.ts";
import { BARE_NUMBER, oneLine, type Row } from "./header.ts";
import { type Column, type Layout, YES } from "./layout.ts";
import { numberIn } from "./levels.ts";

export const SHARED_SCALE = "levels";

const FIGURE = String.raw`(\d+(?:[.,]\d+)?)`;
const UNIT = String.raw`(?:%|[x×]|pts?\.?|points?|marks?)`;
/** "Accuracy (30% of the grade)", "Accuracy (/30)", "Accuracy - 3 pts" or "Accuracy x3". */
const WEIGHT_IN_NAME = new RegExp(
  String.raw`[\s:–—-]*(?:[([](?:(?:max\.?|worth|up to)\s*)?${FIGURE}\s*${UNIT}(?: of [^()]*)?[)\]]` +
    String.raw`|[([]?(?<![\p{L}\d])(?:[x×/]|weight:?|out of)\s*${FIGURE}%?[)\]]?|(?<=[:\s–—-])${FIGURE}\s*${UNIT})$`,
  "iu",
);
/** In brackets and alone, since "misses 3 points" is an anchor's own words. */
const POINTS_IN_CELL = /[([]\d+(?:[.,]\d+)?\s*(?:pts?\.?|points?|marks?)?[)\]]/i;
const TOTAL = /^((grand|sub)[- ]?)?totals?( (points|score|weight))?( possible)?\s*(\(.*\))?:?$/i;
/** Rows at the foot that are about the sheet, though they have text under the levels. */
const FOOTER = /:$|^(points|score|grad(e|ing) scale|.*\b(comments|feedback|signature))$/i;

const weightIn = (title: string): string =>
  WEIGHT_IN_NAME.exec(title)?.slice(1).find(Boolean) ?? "";

interface Placed {
  row: Row;
  group: string;
  /** The group's own, as written in its heading or its name. */
  groupWeight: string;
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
    // Numbers that fall as the levels rise count something else, such as errors.
    const rise = points.every(([, number], at) => number > (points[at - 1]?.[1] ?? -1));
    return rise && points.length > 1 && points.length === anchors.length ? points : undefined;
  }

  #refuse(row: Row, cause: string, hint: string): never {
    throw inputError(`${placeIn(this.#layout.file, row.line)}: ${cause}`, hint);
  }

  #writtenWeight(row: Row): string {
    const cell = this.#cell(row, "weight").replace(/^[x×]\s*|\s*([x×]|pts?\.?|points?)$/gi, "");
    const points = this.#points(row)?.at(-1)?.[1];
    return cell || weightIn(this.#title(row)) || String(points ?? "");
  }

  /** Siblings have a weight each, or none has. In one column, 30% weighs as 30 does, and as 0.3. */
  #weights(written: { row: Row; text: string }[]): (number | undefined)[] {
    const texts = written.map(({ text }) => text);
    const read = numberReader(texts, "Weight");
    const hasPercent = texts.some((text) => text.includes("%"));
    return written.map(({ row, text }) => {
      if (texts.every((one) => !one)) return undefined;
      if (!BARE_NUMBER.test(text)) {
        const cause = text
          ? `The weight "${text}" is not a number.`
          : "This row has no weight, and others have.";
        this.#refuse(row, cause, "Give a number to every criterion, or to none.");
      }
      const weight = read(text.replace("%", ""));
      return hasPercent && !text.includes("%") && weight <= 1
        ? Number((100 * weight).toPrecision(12))
        : weight;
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
    const isGate = YES.test(this.#cell(row, "gate"));
    return isGate ? { minimum: this.scales[scale]?.levels[1]?.value } : undefined;
  }

  #leaf(row: Row, weight: number | undefined): Criterion {
    const [title, ...more] = this.#lines(row);
    if (!title) this.#refuse(row, "This row names no criterion.", "Name it, or remove the row.");
    const name = this.#name(row);
    const key = this.#cell(row, "key") || this.#keyFor(name);
    const scale = this.#scale(row, key);
    const anchors = this.#anchors(row).filter(
      ([, cell]) => !(this.#points(row) && BARE_NUMBER.test(cell)),
    );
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

  /** Where other rows describe their levels, one that does not is a heading or a footer. */
  #placed(): Placed[] {
    const rows = this.#layout.rows.filter((row) => !TOTAL.test(this.#title(row)));
    const isBare = (row: Row): boolean =>
      this.#anchors(row).length === 0 && !this.#cell(row, "description");
    const last = rows.findLastIndex((row) => !isBare(row) && !FOOTER.test(this.#title(row)));
    const opensBare = isBare(rows[0] ?? { line: 0, cells: [] });
    let [group, groupWeight] = ["", ""];
    return rows.flatMap((row, at) => {
      const weight = this.#writtenWeight(row);
      if (at < last && isBare(row) && (opensBare || !weight)) {
        [group, groupWeight] = [this.#name(row), weight];
        this.notes.push(`"${group}" was read as the heading of a group.`);
        return [];
      }
      if (last >= 0 && at > last) {
        this.notes.push(`The row "${this.#title(row)}" was read as a footer, and left out.`);
        return [];
      }
      // A merged cell is saved with its text in its first row alone.
      const named = oneLine(this.#cell(row, "group"));
      if (named) [group, groupWeight] = [named.replace(WEIGHT_IN_NAME, ""), weightIn(named)];
      return { row, group, groupWeight };
    });
  }

  read(): Criterion[] {
    const placed = this.#placed();
    const groups = [...Map.groupBy(placed, ({ group }) => group)];
    const firsts = groups.flatMap(([, [first]]) => first ?? []);
    const own = this.#weights(firsts.map(({ row, groupWeight }) => ({ row, text: groupWeight })));
    const weightsOf = (some: Placed[]): [Placed, number | undefined][] => {
      const weights = this.#weights(
        some.map(({ row }) => ({ row, text: this.#writtenWeight(row) })),
      );
      return some.map((one, at) => [one, weights[at]]);
    };
    // Unless the groups have weights of their own, all the criteria are weighed against each other.
    const rivals = own[0] === undefined ? [placed] : groups.map(([, members]) => members);
    const weights = new Map(rivals.flatMap(weightsOf));
    return groups.flatMap(([name, members], at) => {
      const criteria = members.map((one) => this.#leaf(one.row, weights.get(one)));
      if (!name) return criteria;
      const sum = criteria.reduce((total, { weight = 1 }) => total + weight, 0);
      const weight = own[at] ?? Number(sum.toPrecision(12));
      return { key: this.#keyFor(name), name, weight, criteria };
    });
  }
}
