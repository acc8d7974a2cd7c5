import { structureOf, tryParseExact } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isLongInteger, isRecord, numberFrom } from "../../core/values.ts";
import { readJsonSchema, violationOf } from "../../rubric/json-schema.ts";
import { testPattern } from "../../rubric/pattern.ts";
import { referencedPath } from "../../rubric/rule.ts";
import type { Rule } from "../../rubric/schema.ts";
import { includesText } from "../../subject/search.ts";
import { callsMatch, noRepeatedCalls } from "./calls.ts";
import {
  type Check,
  type Checker,
  kindOf,
  ruleFailure,
  shownName,
  shownPath,
  unreadable,
} from "./check.ts";
import { difference, isAmong, isSame, isStructured } from "./equality.ts";

/**
 * Searches each text and number inside a structure, and inside any JSON that a text holds, where an
 * escape could hide a match. A match only in a field's name decides nothing: the name was not said,
 * yet it can leak as well as a value can.
 */
function searchInside(value: unknown, isFoundIn: (text: string) => boolean): Check {
  const names = new Set<string>();
  const pending = [value];
  for (const part of pending) {
    if (isStructured(part)) {
      if (isRecord(part)) for (const name of Object.keys(part)) names.add(name);
      for (const item of Object.values(part)) pending.push(item);
    } else if (typeof part === "string" || typeof part === "number") {
      const text = String(part);
      if (isFoundIn(text)) return { holds: true };
      const held = structureOf(text);
      if (held !== text) pending.push(held);
    }
  }
  return [...names].some(isFoundIn)
    ? unreadable("it is found only in the name of a field")
    : { holds: false };
}

function search(value: unknown, isFoundIn: (text: string) => boolean): Check {
  if (typeof value === "string") return { holds: isFoundIn(value) };
  if (isStructured(value)) return searchInside(value, isFoundIn);
  return unreadable(`it is ${kindOf(value)}, not text`);
}

const matches: Checker = (value, [source]) => {
  if (source === "") return unreadable("the pattern is empty");
  return search(value, (text) => {
    const found = testPattern(source, text);
    if (found !== undefined) return found;
    // A pattern from the subject has not been validated, and the error must not quote it.
    throw ruleFailure("It takes its pattern from a field that holds no usable RE2 pattern.");
  });
};

/** A list contains its elements. A match inside an element is unclear, and is no absence. */
function listContains(list: unknown[], sought: unknown): Check {
  if (isAmong(sought, list)) return { holds: true };
  if (isRecord(sought) && list.some((item) => isSame(item, sought, { subset: true })))
    return unreadable(
      "an element has those fields among others, and contains asks for a whole one",
    );
  if (typeof sought !== "string" || sought === "") return { holds: false };
  // A one-word element is a name or a tag, so "refund_status" does not contain "refund".
  const longer = list.filter((item) => isStructured(item) || /\s/.test(String(item)));
  return searchInside(longer, (text) => includesText(text, sought)).holds
    ? unreadable("it is a list with that text inside an element, which each: any would search")
    : { holds: false };
}

const contains: Checker = (value, [sought]) => {
  if (Array.isArray(value)) return listContains(value, sought);
  if (typeof sought !== "string" && typeof sought !== "number") {
    return unreadable(`only a list can contain ${kindOf(sought)}`);
  }
  if (sought === "") return unreadable("the text to look for is empty");
  return search(value, (text) => includesText(text, String(sought)));
};

interface Operator {
  /** Completes "Checked that PATH …", before the rule's values. */
  phrase: string;
  check: Checker;
  /** The operator denies something, and so holds when the field cannot be read. */
  negative?: true;
}

const shapeOf = (value: unknown): string => (isStructured(value) ? kindOf(value) : "scalar");

/**
 * A list never equals the word "refund", whatever it holds, so comparing the two proves nothing.
 * Null and the empty text stand for "nothing", and can be compared with anything.
 */
function isComparable(value: unknown, other: unknown): boolean {
  return shapeOf(value) === shapeOf(other) || value === null || other === null || other === "";
}

const equals: Checker = (value, [other]) => {
  const detail = difference(value, other);
  return { holds: isComparable(value, other) ? detail === undefined : undefined, detail };
};

const isIn: Checker = (value, candidates) => {
  if (isAmong(value, candidates)) return { holds: true };
  if (candidates.includes(undefined)) return unreadable("one of the values is absent");
  const kin = candidates.filter((candidate) => shapeOf(candidate) === shapeOf(value));
  // A list among the candidates, as from a {path}, could contain the very value that is banned.
  const odd = candidates.find(
    (one) => !isComparable(value, one) && (kin.length === 0 || Array.isArray(one)),
  );
  if (odd === undefined) return { holds: false };
  return unreadable(`it is ${kindOf(value)}, and is compared with ${kindOf(odd)}`);
};

const not =
  (check: Checker): Checker =>
  (...given) => {
    const { holds, detail } = check(...given);
    return holds === undefined ? { holds, detail } : { holds: !holds };
  };

/** Long integers are compared by their digits. JavaScript orders a bigint and a number exactly. */
function magnitude(value: unknown): number | bigint | undefined {
  const number = numberFrom(value);
  return number !== undefined && isLongInteger(value) ? BigInt(value) : number;
}

function within(value: unknown, bounds: { low?: unknown; high?: unknown }): Check {
  const number = magnitude(value);
  if (number === undefined) return unreadable(`it is ${kindOf(value)}, not a number`);
  const low = "low" in bounds ? magnitude(bounds.low) : number;
  const high = "high" in bounds ? magnitude(bounds.high) : number;
  if (low === undefined || high === undefined) return unreadable("a bound is not a number");
  return { holds: low <= number && number <= high };
}

/** Counts the elements of a list, or the code points of a text. */
const lengthBetween: Checker = (value, [low, high]) => {
  if (typeof value !== "string" && !Array.isArray(value)) {
    return unreadable(`it is ${kindOf(value)}, which has no length`);
  }
  const { length } = [...value];
  return { detail: `its length is ${length}`, ...within(length, { low, high }) };
};

const matchesSchema: Checker = (value, [given], { values = [] }) => {
  const schema = structureOf(given);
  // A schema from the subject has not been validated, and the error must not quote it.
  if (!isRecord(schema) || (referencedPath(values[0]) && "problem" in readJsonSchema(schema))) {
    throw ruleFailure("It takes its schema from a field that holds no usable JSON Schema.");
  }
  const listed = [schema.enum ?? [], schema.const].flat();
  const takesText =
    [schema.type].flat().includes("string") || listed.some((one) => typeof one === "string");
  const isText = typeof value === "string" && !takesText;
  const instance = isText ? tryParseExact(value) : value;
  if (instance === undefined) return unreadable("it is text that is not JSON");
  const violation = violationOf(schema, instance);
  if (violation === undefined) {
    throw ruleFailure(
      `Checking it takes over ${LIMITS.schemaSteps} steps or ${LIMITS.jsonDepth} levels. Simplify the schema, or check a smaller part.`,
    );
  }
  if (violation === null) return { holds: true };
  const { at, keyword, missing } = violation;
  const broken = keyword === "false" ? "is not allowed" : `breaks ${keyword}`;
  const fault = missing === undefined ? broken : `lacks ${shownName(missing)}`;
  return { holds: false, detail: `${shownPath(at) || "it"} ${fault}` };
};

export const OPERATORS: Record<Rule["operator"], Operator> = {
  equals: { phrase: "equals", check: equals },
  notEquals: { phrase: "does not equal", check: not(equals), negative: true },
  in: { phrase: "is one of", check: isIn },
  notIn: { phrase: "is none of", check: not(isIn), negative: true },
  contains: { phrase: "contains", check: contains },
  exists: { phrase: "exists", check: (value) => ({ holds: value != null }) },
  isJson: {
    phrase: "is JSON",
    check: (value) => ({
      holds: typeof value === "string" ? tryParseExact(value) !== undefined : isStructured(value),
    }),
  },
  lengthBetween: { phrase: "has a length between", check: lengthBetween },
  gte: { phrase: "is at least", check: (value, [low]) => within(value, { low }) },
  lte: { phrase: "is at most", check: (value, [high]) => within(value, { high }) },
  between: { phrase: "is between", check: (value, [low, high]) => within(value, { low, high }) },
  matches: { phrase: "matches", check: matches },
  matchesSchema: { phrase: "fits the schema", check: matchesSchema },
  callsMatch: { phrase: "has the calls", check: callsMatch },
  noRepeatedCalls: {
    phrase: "has no identical calls beyond",
    check: noRepeatedCalls,
    negative: true,
  },
};
