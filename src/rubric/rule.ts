import { structureOf } from "../core/json.ts";
import { isRecord } from "../core/values.ts";
import { callsIn } from "../subject/conversation/calls.ts";
import { readTurns } from "../subject/conversation/read.ts";
import { readCalls } from "../subject/view.ts";
import { pointNamed, scoreAnswer, worstAnswer } from "./scale.ts";
import type { Rule, Scale } from "./schema.ts";

/** The path that a rule's value stands for, when it is written `{path}`. */
export function referencedPath(value: unknown): string | undefined {
  const isReference = isRecord(value) && Object.keys(value).length === 1;
  return isReference && typeof value.path === "string" ? value.path : undefined;
}

/** The default `each` of an operator on a path with `*`. Other operators take the list whole. */
const OVER_GATHERED: Partial<Record<Rule["operator"], Rule["each"]>> = {
  matches: "any",
  exists: "any",
  in: "all",
  notIn: "all",
  gte: "all",
  lte: "all",
  between: "all",
  isJson: "all",
  matchesSchema: "all",
};

export function gathers(path: string): boolean {
  return path.split(".").includes("*");
}

/** Whether a rule asks about any element or all of them. Undefined when it reads its field whole. */
export function eachOf({ each, path, operator }: Rule): Rule["each"] {
  return each ?? (gathers(path) ? OVER_GATHERED[operator] : undefined);
}

export const MATCH_DEFAULTS: Required<Omit<NonNullable<Rule["match"]>, "tools">> = {
  order: "exact",
  extraCalls: "forbidden",
  arguments: "exact",
  failedCalls: "counted",
};

export interface ListedCall {
  name: string;
  arguments?: unknown;
  failed: boolean;
}

/** A call without arguments matches any arguments, so a misspelt `arguments` must be refused. */
function hidesArguments(written: unknown): boolean {
  const holds = ([name, value]: [string, unknown]): boolean =>
    isRecord(value) && (name !== "function" || hidesArguments(value));
  return isRecord(written) && Object.entries(written).some(holds);
}

/** The calls in a list of them or in a conversation. Undefined for anything else. */
export function listedCalls(given: unknown): ListedCall[] | undefined {
  const value = structureOf(given);
  const turns = readTurns(value);
  if (turns) return callsIn(turns);
  const calls = readCalls(value);
  if (!calls || !Array.isArray(value)) return undefined;
  if (calls.some((call, at) => call.arguments === undefined && hidesArguments(value[at])))
    return undefined;
  return calls.map((call, at) => ({ ...call, failed: value[at].failed === true }));
}

/** The list that `callsMatch` expects: its values, or the one value that is or names a list. */
export function expectedCalls({ values = [] }: Rule, operands: unknown[] = values): unknown {
  const [first] = values;
  const isWhole =
    values.length === 1 && (Array.isArray(first) || referencedPath(first) !== undefined);
  return isWhole ? operands[0] : operands;
}

/** `match` without defaults and with tools sorted, so that equivalent rules compare equal. */
export function statedMatch({ match = {} }: Rule): Rule["match"] {
  const tools = match.tools && [...new Set(match.tools)].sort();
  const stated = Object.entries({ ...match, tools }).filter(
    ([name, value]) => value !== MATCH_DEFAULTS[name as keyof typeof MATCH_DEFAULTS],
  );
  return stated.length > 0 ? Object.fromEntries(stated) : undefined;
}

/**
 * Whether `holds` gives the rule's lower-scoring outcome. An omitted outcome leaves the leaf
 * unanswered, and only the bottom of the scale is sure to score no higher than that.
 */
export function isWorseOutcome(rule: Rule, scale: Scale, holds: boolean): boolean {
  const outcomes = [rule.levelWhenTrue, rule.levelWhenFalse];
  const [taken, other] = holds ? outcomes : outcomes.reverse();
  const rival = other === undefined ? worstAnswer(scale) : pointNamed(scale, other);
  if (taken === undefined)
    return scoreAnswer(scale, rival) > scoreAnswer(scale, worstAnswer(scale));
  return scoreAnswer(scale, pointNamed(scale, taken)) <= scoreAnswer(scale, rival);
}

/**
 * A rule that forbids something ("fail if it is one of these", "fail if these calls are made")
 * would by default fail a list only when the list holds nothing else. Where the author has not
 * chosen, this gives the same rule as one that a single occurrence satisfies.
 */
export function widerBan(rule: Rule, scale: Scale): { rule: Rule; advice: string } | undefined {
  if (rule.operator === "notIn" || isWorseOutcome(rule, scale, false)) return undefined;
  if (!rule.each && eachOf(rule) === "all") {
    const advice = "Write each: any if one element is enough, or each: all if it takes every one";
    return { rule: { ...rule, each: "any" }, advice };
  }
  if (rule.operator !== "callsMatch" || rule.match?.extraCalls || !rule.values?.length)
    return undefined;
  const advice = "Set match.extraCalls to allowed if other calls are no excuse, or to forbidden";
  return { rule: { ...rule, match: { ...rule.match, extraCalls: "allowed" } }, advice };
}
