// The levels of a rubric's sheet, from their headers. Which end is best is never guessed.
import { inputError } from "../../core/errors.ts";
import { someOf } from "../../core/phrases.ts";

export interface Level {
  /** Its column. */
  at: number;
  label: string;
  value: number;
}

export interface Heading {
  at: number;
  label: string;
  /** From a row of points below the headers. Otherwise the label may hold them. */
  points?: number;
}

/** From worst to best. "High" and "never" are not here: of a risk, they would mean the opposite. */
const RANKS = [
  "no|fails?|failed|miss|missing|absent|not met|unmet|not yet|incorrect|wrong|terrible|very (poor|bad)|unacceptable|does not meet|doesn't meet",
  "poor|bad|weak|inadequate|insufficient|unsatisfactory|beginning|beginner|novice|below|limited",
  "needs (improvement|work)|developing|emerging|approach(es|ing)|partial(ly)?|partly|fair|basic|marginal",
  "ok|okay|average|adequate|acceptable|satisfactory|competent",
  "yes|pass(es|ed)?|met|meets|good|proficient|correct|strong",
  "very good|great|accomplished|above",
  "excellent|exceeds|exemplary|outstanding|exceptional|advanced|expert|distinguished|superior|perfect",
].map((words) => new RegExp(`^(?:${words})\\b`, "i"));

const NUMBER = String.raw`\d+(?:[.,]\d+)?`;
const POINTS = new RegExp(
  String.raw`(?<![\p{L}\d])([-−]?${NUMBER})(?:\s*%?\s*(?:[-–—]|to)\s*(${NUMBER}))?`,
  "u",
);
const NAMES_SHOWN = 8;
const ADD_POINTS = 'Put its points in each level\'s header, the most for the best: "Gold (3)".';

/** A range, as in "9-10", stands for its middle. */
export function pointsIn(text: string): number | undefined {
  const [, from, to = from] = POINTS.exec(text) ?? [];
  const read = (digits = ""): number => Number(digits.replace(",", ".").replace("−", "-"));
  return from === undefined ? undefined : (read(from) + read(to)) / 2;
}

function rankOf(label: string): number | undefined {
  const words = label.replace(/^(?:\P{L}|level\b|pts?\b|points?\b)+/iu, "");
  const rank = RANKS.findIndex((pattern) => pattern.test(words));
  return rank < 0 ? undefined : rank;
}

export function namesLevel(text: string): boolean {
  return pointsIn(text) !== undefined || rankOf(text) !== undefined;
}

/** Whether, of any two with known words, the one with the better word comes later. */
function rises(headings: Heading[]): boolean {
  const ranks = headings.flatMap(({ label }) => rankOf(label) ?? []);
  return ranks.every((rank, at) => rank >= (ranks[at - 1] ?? rank));
}

function spread(headings: Heading[], places: number[]): Level[] {
  const [least, most] = [Math.min(...places), Math.max(...places)];
  return headings.map(({ at, label }, index) => {
    const share = ((places[index] ?? least) - least) / (most - least);
    return { at, label, value: Number(share.toFixed(4)) };
  });
}

const listed = (headings: Heading[]): string =>
  someOf(
    headings.map(({ label }) => `"${label}"`),
    NAMES_SHOWN,
  );

function byPoints(file: string, scored: (Heading & { points: number })[]): Level[] {
  const rising = scored.toSorted((a, b) => a.points - b.points);
  const points = rising.map((heading) => heading.points);
  if (new Set(points).size < points.length) {
    throw inputError(`Two levels of ${file} have the same points: ${listed(scored)}.`, ADD_POINTS);
  }
  // "1 Excellent" to "4 Poor" numbers places, and not points.
  const isRanking = !rises(rising) && rises(rising.toReversed());
  if (!isRanking) return spread(rising, points);
  return spread(rising.toReversed(), points.map((one) => -one).toReversed());
}

function byWords(file: string, headings: Heading[]): Level[] {
  const ends = [headings[0], headings.at(-1)].map((end) => rankOf(end?.label ?? ""));
  const fitting = [headings, headings.toReversed()].filter(rises);
  const [rising] = fitting;
  if (!rising || fitting.length > 1 || ends.includes(undefined)) {
    throw inputError(
      `${file} does not say which of its levels is best: ${listed(headings)}.`,
      `${ADD_POINTS} Remove any column that is no level.`,
    );
  }
  return spread(rising, [...rising.keys()]);
}

/** From worst, worth 0, to best, worth 1. Where levels have points, a column with none is no level. */
export function levelsOf(file: string, headings: Heading[]): Level[] {
  if (headings.length < 2) {
    throw inputError(
      `${file} has fewer than two levels.`,
      "Give each criterion a row and each level a column, such as: Criterion, Poor, Fair, Good.",
    );
  }
  const all = headings.map((one) => ({ ...one, points: one.points ?? pointsIn(one.label) }));
  const scored = all.flatMap(({ points, ...one }) =>
    points === undefined ? [] : { ...one, points },
  );
  if (scored.length < 2) return byWords(file, headings);
  const unscored = all.filter(({ label, points }) => points === undefined && namesLevel(label));
  if (unscored.length === 0) return byPoints(file, scored);
  throw inputError(`In ${file}, some levels have no points: ${listed(unscored)}.`, ADD_POINTS);
}
