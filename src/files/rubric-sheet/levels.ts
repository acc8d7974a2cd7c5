// The levels of a rubric's sheet, from their headers. Which end is best is never guessed: in some
// schools, and on a scale of severity, the lowest number is.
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
  /** From a row of points below the headers. Otherwise the label may hold a number. */
  points?: number;
}

/** The columns that the user chose as the two ends, and how to tell them to. */
export interface Ends {
  best?: number;
  worst?: number;
  advice: string;
}

/** From worst to best. "High" and "never" are not here: of a risk, they would mean the opposite. */
const RANKS = [
  "worst|no|fails?|failed|miss|missing|absent|not met|unmet|not yet|incorrect|wrong|terrible|very (poor|bad)|unacceptable|does not meet|doesn't meet",
  "poor|bad|weak|inadequate|insufficient|unsatisfactory|beginning|beginner|novice|below( average)?|limited",
  "needs (improvement|work)|developing|emerging|approach(es|ing)|partial|(partially|partly)( met| meets| correct)?|fair|basic|marginal",
  "ok|okay|average|adequate|acceptable|satisfactory|competent",
  "yes|pass(es|ed)?|met|meets|good|proficient|correct|strong",
  "very good|great|accomplished|above( average)?|merit",
  "best|excellent|exceeds|exemplary|outstanding|exceptional|advanced|expert|distinguished|distinction|superior|perfect",
].map((words) => new RegExp(`^(?:${words})(?: (?:expectation|standard|requirement)s?)?$`, "i"));

const NUMBER = String.raw`\d+(?:[.,]\d+)?`;
const FIGURE = new RegExp(
  String.raw`(?<![a-z\d])([-−]?${NUMBER})(?:\s*%?\s*(?:[-–—]|to)\s*(${NUMBER}))?`,
  "i",
);
/** Whoever counts in these wants more of them, unless they are "points off". */
const POINTS_UNIT = /(?<![-−])\d\s*(pts?\.?|points?|marks?|[点分])\s*([)\]:–—-]|$)/i;
const NAMES_SHOWN = 8;

/** A range, as in "9-10", stands for its middle. */
export function numberIn(text: string): number | undefined {
  const [, from, to = from] = FIGURE.exec(text.normalize("NFKC")) ?? [];
  const read = (digits = ""): number => Number(digits.replace(",", ".").replace("−", "-"));
  return from === undefined ? undefined : (read(from) + read(to)) / 2;
}

/** The words must be a whole part of the label: "No" is the worst, and "No errors" is not. */
export function rankOf(label: string): number | undefined {
  const parts = label.split(/[^\p{L}' ]+/u).map((part) => part.trim());
  const rank = RANKS.findIndex((pattern) => parts.some((part) => pattern.test(part)));
  return rank < 0 ? undefined : rank;
}

export function namesLevel(text: string): boolean {
  return numberIn(text) !== undefined || rankOf(text) !== undefined;
}

type Placed = Heading & { place: number };

const listed = (headings: Heading[]): string =>
  someOf(
    headings.map(({ label }) => `"${label}"`),
    NAMES_SHOWN,
  );

/** In the order of their numbers, or else of their columns. Beside numbers, other words are no level. */
function inOrder(file: string, headings: Heading[]): [Placed[], isNumbered: boolean] {
  const numbered = headings.flatMap((one) => {
    const place = one.points ?? numberIn(one.label);
    return place === undefined ? [] : { ...one, place };
  });
  if (numbered.length < 2) {
    // Known words have an order of their own, as in "Yes, No, Partially".
    const ranks = new Set(headings.map(({ label }) => rankOf(label)));
    const isRanked = !ranks.has(undefined) && ranks.size === headings.length;
    const rank = ({ label }: Heading): number => (isRanked && rankOf(label)) || 0;
    return [
      headings.toSorted((a, b) => rank(a) - rank(b)).map((one, place) => ({ ...one, place })),
      false,
    ];
  }
  const others = headings.filter(({ at }) => !numbered.some((one) => one.at === at));
  const lacking = others.filter(({ label }) => rankOf(label) !== undefined);
  if (lacking.length > 0) {
    const hint = "Give a number to every level, or to none.";
    throw inputError(`In ${file}, some levels have no number: ${listed(lacking)}.`, hint);
  }
  if (new Set(numbered.map(({ place }) => place)).size < numbered.length) {
    throw inputError(`Two levels of ${file} have the same number: ${listed(numbered)}.`);
  }
  return [numbered.sort((a, b) => a.place - b.place), true];
}

/** Whether the last is the best, or the first. Undefined where the sheet does not say. */
function isRising(
  ordered: Placed[],
  isNumbered: boolean,
  { best, worst }: Ends,
): boolean | undefined {
  const [first, last] = [ordered[0], ordered.at(-1)];
  const isKnown = ({ label }: Heading): boolean => rankOf(label) !== undefined;
  if (best !== undefined || worst !== undefined) {
    // Among known words, an unknown one at the end that was not named may be some other column.
    const isInDoubt = (end?: Placed): boolean =>
      !!end && !isKnown(end) && ![best, worst].includes(end.at);
    if (!isNumbered && ordered.filter(isKnown).length > 1 && [first, last].some(isInDoubt))
      return undefined;
    const fits = (low?: Placed, high?: Placed): boolean =>
      (worst ?? low?.at) === low?.at && (best ?? high?.at) === high?.at;
    return fits(first, last) || (fits(last, first) ? false : undefined);
  }
  // With no numbers, an unknown word at one end may be some other column.
  if (!isNumbered && [first, last].some((end) => !end || !isKnown(end))) {
    return undefined;
  }
  const ranks = ordered.flatMap(({ label }) => rankOf(label) ?? []);
  const steps = new Set(ranks.slice(1).map((rank, at) => Math.sign(rank - (ranks[at] ?? 0))));
  if (steps.has(1) !== steps.has(-1)) return steps.has(1);
  const arePoints = ordered.some(
    ({ points, label }) => points !== undefined || POINTS_UNIT.test(label.normalize("NFKC")),
  );
  return isNumbered && arePoints && !steps.has(1) ? true : undefined;
}

/** From worst, worth 0, to best, worth 1. */
export function levelsOf(file: string, all: Heading[], ends: Ends): Level[] {
  const { best, worst, advice } = ends;
  const isWithin = ({ at }: Heading): boolean =>
    best === undefined || worst === undefined || (at - best) * (at - worst) <= 0;
  const headings = all.filter(isWithin);
  if (headings.length < 2) {
    throw inputError(
      `${file} has fewer than two levels.`,
      "Give each criterion a row and each level a column, such as: Criterion, Poor, Fair, Good.",
    );
  }
  const [ordered, isNumbered] = inOrder(file, headings);
  const rising = isRising(ordered, isNumbered, ends);
  if (rising === undefined) {
    const cause = `${file} does not say which of its levels is best`;
    throw inputError(`${cause}: ${listed(headings)}.`, advice);
  }
  const levels = rising ? ordered : ordered.toReversed();
  const [low = 0, high = 1] = [levels[0]?.place, levels.at(-1)?.place];
  return levels.map(({ at, label, place }) => {
    return { at, label, value: Number(Math.abs((place - low) / (high - low)).toFixed(4)) };
  });
}
