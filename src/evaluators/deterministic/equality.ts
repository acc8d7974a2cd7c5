import { isLongInteger, isRecord } from "../../core/values.ts";
import { kindOf, shownPath } from "./check.ts";

export const isStructured = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/** A place where two values are being compared. */
interface Place {
  actual: unknown;
  expected: unknown;
  step?: string;
  parent?: Place;
}

interface Options {
  /** An object may have fields beyond the expected ones. */
  subset?: boolean;
  /** Field counts of expected objects, so that one compared many times is measured once. */
  sizes?: Map<object, number>;
}

/** A long integer is stored as a string of digits, and equals the number with the same digits. */
function isSameScalar(a: unknown, b: unknown): boolean {
  if (a === b) return a !== undefined;
  const [number, digits] = typeof a === "number" ? [a, b] : [b, a];
  if (!Number.isInteger(number) || !isLongInteger(digits)) return false;
  return digits === String(number) || digits === String(BigInt(number as number));
}

/** Iterates and never recurses, because JSON inside a string has passed no depth limit. */
function firstDifference(start: Place, { subset, sizes = new Map() }: Options): Place | undefined {
  const pending = [start];
  for (const place of pending) {
    const { actual, expected } = place;
    if (isSameScalar(actual, expected)) continue;
    if (!isStructured(actual) || !isStructured(expected)) return place;
    if (Array.isArray(actual) !== Array.isArray(expected)) return place;
    const isOpen = subset && isRecord(expected);
    const keys = Object.keys(isOpen ? expected : actual);
    if (!sizes.has(expected)) sizes.set(expected, Object.keys(expected).length);
    if (keys.length !== sizes.get(expected)) return place;
    for (const step of keys) {
      const [a, b] = [actual, expected].map((side) =>
        Object.hasOwn(side, step) ? side[step] : undefined,
      );
      pending.push({ actual: a, expected: b, step, parent: place });
    }
  }
  return undefined;
}

/** Equal in type and content; absent equals nothing. */
export function isSame(actual: unknown, expected: unknown, options: Options = {}): boolean {
  if (!isStructured(actual)) return isSameScalar(actual, expected);
  return firstDifference({ actual, expected }, options) === undefined;
}

export function isAmong(value: unknown, candidates: unknown[]): boolean {
  const sizes = new Map<object, number>();
  return candidates.some((candidate) => isSame(candidate, value, { sizes }));
}

/** Differences that are hard to see, each with the change that removes it. */
const SUBTLE: [name: string, remove: (text: string) => string][] = [
  ["white space", (text) => text.replace(/\s/g, "")],
  ["invisible characters", (text) => text.replace(/\p{Cf}/gu, "")],
  ["Unicode form", (text) => text.normalize("NFKC")],
  ["letter case", (text) => text.toLowerCase()],
];

function textDifference(actual: string, expected: string): string {
  const agreeWithout = (kinds: typeof SUBTLE): boolean => {
    const plain = (text: string): string => kinds.reduce((left, [, remove]) => remove(left), text);
    return plain(actual) === plain(expected);
  };
  if (agreeWithout(SUBTLE)) {
    let needed = SUBTLE;
    for (const kind of SUBTLE.toReversed()) {
      const others = needed.filter((one) => one !== kind);
      if (agreeWithout(others)) needed = others;
    }
    return `differs only in ${needed.map(([name]) => name).join(" and ")}`;
  }
  let at = 0;
  while (actual[at] === expected[at]) at++;
  return `differs from character ${[...actual.slice(0, at)].length + 1}`;
}

function describeAt({ actual, expected }: Place): string {
  if (actual === undefined) return "is absent";
  if (expected === undefined) return "is not expected";
  const [is, wanted] = [kindOf(actual), kindOf(expected)];
  if (is !== wanted) return `differs in type: ${is}, where ${wanted} is expected`;
  if (typeof actual === "string") return textDifference(actual, expected as string);
  if (Array.isArray(actual)) {
    return `has length ${actual.length}, where ${(expected as unknown[]).length} is expected`;
  }
  return `is ${actual}, where ${expected} is expected`;
}

/** Moves a difference in the sizes of two objects to a field that only one of them has. */
function narrowed(place: Place): Place {
  const { actual, expected } = place;
  if (!isRecord(actual) || !isRecord(expected)) return place;
  const lacking = Object.keys(expected).find((key) => !Object.hasOwn(actual, key));
  const step = lacking ?? Object.keys(actual).find((key) => !Object.hasOwn(expected, key));
  const [a, b] = lacking === undefined ? [true, undefined] : [undefined, true];
  return { actual: a, expected: b, step, parent: place };
}

/** Where and how two values differ, as "total differs in type: …". Undefined when they do not. */
export function difference(
  actual: unknown,
  expected: unknown,
  options: Options = {},
): string | undefined {
  const found = firstDifference({ actual, expected }, options);
  if (!found) return undefined;
  const place = narrowed(found);
  const steps: string[] = [];
  for (let at: Place | undefined = place; at?.step !== undefined; at = at.parent)
    steps.push(at.step);
  return `${shownPath(steps.reverse()) || "it"} ${describeAt(place)}`;
}
