import { numberFrom } from "../core/values.ts";
import type { Findings, Path } from "./findings.ts";
import { readJsonSchema } from "./json-schema.ts";
import { compilePattern } from "./pattern.ts";
import { expectedCalls, listedCalls, referencedPath, widerBan } from "./rule.ts";
import { isOnScale, pointNamed } from "./scale.ts";
import type { Rule, Scale } from "./schema.ts";

const TAKES = {
  0: "no values",
  1: "exactly one value",
  2: "two values, the lower bound and the upper",
  some: "at least one value",
  optional: "at most one value",
  list: "the expected calls: {path}, a list of {name, arguments}, or [] for none",
} as const;

const OPERANDS: Record<Rule["operator"], { count: keyof typeof TAKES; numeric?: true }> = {
  equals: { count: 1 },
  notEquals: { count: 1 },
  in: { count: "some" },
  notIn: { count: "some" },
  contains: { count: 1 },
  exists: { count: 0 },
  isJson: { count: 0 },
  lengthBetween: { count: 2, numeric: true },
  gte: { count: 1, numeric: true },
  lte: { count: 1, numeric: true },
  between: { count: 2, numeric: true },
  matches: { count: 1 },
  matchesSchema: { count: 1 },
  callsMatch: { count: "list" },
  noRepeatedCalls: { count: "optional" },
};

function hasRightCount({ operator, values }: Rule): boolean {
  const { count } = OPERANDS[operator];
  const length = values?.length ?? 0;
  if (count === "list") return values !== undefined;
  if (count === "optional") return length <= 1;
  return count === "some" ? length > 0 : length === count;
}

export function checkPath(found: Findings, at: Path, path: string): void {
  const example = "as in output.items.0.name";
  if (path.split(".").some((segment) => segment.trim() === "")) {
    found.refuse(at, `A path is field names joined by single dots, ${example}.`);
  } else if (/\[(\d+|\*)\]|^\$\./.test(path)) {
    found.warn(at, `Brackets and $ are read as part of a field's name. Use dots, ${example}.`);
  }
}

/** Also warns of two mistakes that leave a pattern valid but never matching, so a ban passes. */
function checkPattern(found: Findings, at: Path, source: unknown): void {
  const pattern = compilePattern(source);
  if ("problem" in pattern) found.refuse(at, pattern.problem);
  else if (/^\/.+\/[gimsu]*$/.test(String(source))) {
    found.warn(at, "The slashes are matched as text. Leave them out; (?i) first ignores case.");
  } else if (String(source).includes("\b")) {
    found.warn(
      at,
      "\\b in double quotes is a backspace. Write \\\\b, or use single quotes in YAML.",
    );
  }
}

function checkSchema(found: Findings, at: Path, source: unknown): void {
  const schema = readJsonSchema(source);
  if ("problem" in schema) found.refuse(at, schema.problem);
  else if (schema.ignored.length > 0) {
    found.warn(at, `These are unknown, and check nothing: ${schema.ignored.join(", ")}.`);
  }
}

function checkExpectedCalls(found: Findings, at: Path, rule: Rule): void {
  const expected = expectedCalls(rule);
  if (!Array.isArray(expected)) return;
  const calls = listedCalls(expected);
  if (!calls) {
    found.refuse(at, `callsMatch takes ${TAKES.list}.`);
    return;
  }
  const unseen = calls.find(({ name }) => rule.match?.tools?.includes(name) === false);
  if (unseen) found.warn(at, `"${unseen.name}" is not in match.tools, so it is not looked for.`);
}

function checkOptions(found: Findings, at: Path, { operator, each, match }: Rule): void {
  const readsCalls = operator === "callsMatch" || operator === "noRepeatedCalls";
  if (each && readsCalls)
    found.refuse([...at, "each"], `${operator} reads the whole list. Remove each.`);
  if (!match) return;
  if (!readsCalls)
    found.refuse([...at, "match"], "Only callsMatch and noRepeatedCalls take match.");
  if (match.tools?.length === 0) {
    found.refuse([...at, "match", "tools"], "Name at least one tool, or leave tools out for all.");
  }
  for (const name of ["order", "extraCalls", "arguments"] as const) {
    if (operator === "noRepeatedCalls" && match[name]) {
      found.refuse([...at, "match", name], "noRepeatedCalls takes only tools and failedCalls.");
    }
  }
}

export function checkRuleDirection(found: Findings, at: Path, rule: Rule, scale: Scale): void {
  const outcomes = [rule.levelWhenTrue, rule.levelWhenFalse];
  const canScore = outcomes.every(
    (name) => name === undefined || isOnScale(scale, pointNamed(scale, name)),
  );
  const wider = canScore && widerBan(rule, scale);
  if (!wider) return;
  const option = rule.operator === "callsMatch" ? "match" : "each";
  found.warn([...at, option], `This cannot judge a list that is partly banned. ${wider.advice}.`);
}

function checkValue(found: Findings, at: Path, { operator }: Rule, value: unknown): void {
  const path = referencedPath(value);
  if (path !== undefined) {
    checkPath(found, [...at, "path"], path);
  } else if (operator === "matches") {
    checkPattern(found, at, value);
  } else if (operator === "matchesSchema") {
    checkSchema(found, at, value);
  } else if (operator === "noRepeatedCalls") {
    const times = numberFrom(value) ?? 0;
    if (!Number.isInteger(times) || times < 1) {
      found.refuse(at, "Give how many times the same call may be made: a whole number from 1.");
    }
  } else if (OPERANDS[operator].numeric && numberFrom(value) === undefined) {
    found.refuse(at, `A bound of ${operator} must be a number, or {path} for another field.`);
  }
}

/** Checks a rule on its own. `checkLeaf` checks that the rule fits its leaf. */
export function checkRule(found: Findings, at: Path, rule: Rule): void {
  const { operator, values = [] } = rule;
  const { count } = OPERANDS[operator];
  checkPath(found, [...at, "path"], rule.path);
  checkOptions(found, at, rule);
  if (!hasRightCount(rule)) {
    const given = count === "list" ? "" : `, not ${values.length}`;
    found.refuse([...at, "values"], `${operator} takes ${TAKES[count]}${given}.`);
  } else {
    if (count === "list") checkExpectedCalls(found, [...at, "values"], rule);
    for (const [i, value] of values.entries()) checkValue(found, [...at, "values", i], rule, value);
    const [low, high] = values.map(numberFrom);
    if (count === 2 && low !== undefined && high !== undefined && low > high) {
      found.refuse([...at, "values"], `The lower bound comes first: write [${high}, ${low}].`);
    }
  }
  if (rule.levelWhenTrue === undefined && rule.levelWhenFalse === undefined) {
    found.warn(at, "Without levelWhenTrue or levelWhenFalse, this rule never gives a score.");
  }
}
