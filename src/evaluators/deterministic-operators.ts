import { JudgeFailure } from "../core/errors.ts";
import { numberFrom } from "../core/values.ts";
import { testPattern } from "../rubric/pattern.ts";
import type { Rule } from "../rubric/schema.ts";
import { includesText } from "../subject/search.ts";
import { parseJson } from "./deterministic-paths.ts";

interface Operator {
  /** Completes "Checked that PATH …", before the rule's values. */
  phrase: string;
  holds(value: unknown, operands: unknown[]): boolean;
}

const isStructured = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/**
 * Equal in type and content; absent equals nothing. It keeps its own stack because JSON inside a
 * string has passed no depth limit.
 */
function isSame(left: unknown, right: unknown, rightSizes = new Map<object, number>()): boolean {
  const pending = [[left, right]];
  for (const [a, b] of pending) {
    if (a === b && a !== undefined) continue;
    if (!isStructured(a) || !isStructured(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const keys = Object.keys(a);
    if (!rightSizes.has(b)) rightSizes.set(b, Object.keys(b).length);
    if (keys.length !== rightSizes.get(b)) return false;
    for (const key of keys) pending.push([a[key], Object.hasOwn(b, key) ? b[key] : undefined]);
  }
  return true;
}

function isAmong(value: unknown, candidates: unknown[]): boolean {
  // A large value is measured once, not once for each candidate.
  const sizes = new Map<object, number>();
  return candidates.some((candidate) => isSame(candidate, value, sizes));
}

function contains(value: unknown, [sought]: unknown[]): boolean {
  if (Array.isArray(value)) return isAmong(sought, value);
  const isWritable = typeof sought === "string" || typeof sought === "number";
  return typeof value === "string" && isWritable && includesText(value, String(sought));
}

/** Elements of an array, or characters of a string, an emoji's two halves counting once. */
export function lengthOf(value: unknown): number | undefined {
  return typeof value === "string" || Array.isArray(value) ? [...value].length : undefined;
}

function isOrdered(low: unknown, high: unknown): boolean {
  return (numberFrom(low) ?? Number.NaN) <= (numberFrom(high) ?? Number.NaN);
}

function isBetween(value: unknown, [low, high]: unknown[]): boolean {
  return isOrdered(low, value) && isOrdered(value, high);
}

function matches(value: unknown, [source]: unknown[]): boolean {
  if (typeof value !== "string" || source === undefined) return false;
  const found = testPattern(source, value);
  if (found !== undefined) return found;
  // Validation saw every pattern but one taken from the subject, which an error may not quote.
  const message = "A matches rule takes its pattern from a field that holds no usable RE2 pattern.";
  throw new JudgeFailure("rule_failed", message);
}

export const OPERATORS: Record<Rule["operator"], Operator> = {
  equals: { phrase: "equals", holds: (value, [other]) => isSame(value, other) },
  notEquals: { phrase: "does not equal", holds: (value, [other]) => !isSame(value, other) },
  in: { phrase: "is one of", holds: isAmong },
  notIn: { phrase: "is none of", holds: (value, others) => !isAmong(value, others) },
  contains: { phrase: "contains", holds: contains },
  exists: { phrase: "exists", holds: (value) => value != null },
  isJson: {
    phrase: "is JSON",
    holds: (value) =>
      typeof value === "string" ? parseJson(value) !== undefined : isStructured(value),
  },
  lengthBetween: {
    phrase: "has a length between",
    holds: (value, bounds) => isBetween(lengthOf(value), bounds),
  },
  gte: { phrase: "is at least", holds: (value, [low]) => isOrdered(low, value) },
  lte: { phrase: "is at most", holds: (value, [high]) => isOrdered(value, high) },
  between: { phrase: "is between", holds: isBetween },
  matches: { phrase: "matches", holds: matches },
};
