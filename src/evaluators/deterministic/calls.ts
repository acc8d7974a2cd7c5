import { canonicalJson } from "../../core/hash.ts";
import { LIMITS } from "../../core/limits.ts";
import { nestsDeeperThan, numberFrom } from "../../core/values.ts";
import { expectedCalls, type ListedCall, listedCalls, MATCH_DEFAULTS } from "../../rubric/rule.ts";
import type { Rule } from "../../rubric/schema.ts";
import { type Check, type Checker, ruleFailure, shownName, unreadable } from "./check.ts";
import { difference, isSame } from "./equality.ts";

interface Call extends ListedCall {
  /** The call's place in the whole list, from 1. */
  number: number;
}

type Match = typeof MATCH_DEFAULTS & Rule["match"];

const NO_CALLS = unreadable("it is not a list of tool calls");

const label = ({ number, name }: Call): string => `call ${number}, ${shownName(name)},`;

/** The calls that a rule looks at, or undefined when the value is no list of calls. */
function callsToCheck(value: unknown, { tools, failedCalls }: Match): Call[] | undefined {
  return listedCalls(value)
    ?.map((call, index) => ({ ...call, number: index + 1 }))
    .filter(
      ({ name, failed }) =>
        (tools?.includes(name) ?? true) && !(failed && failedCalls === "ignored"),
    );
}

function fits(made: Call, wanted: Call, match: Match): boolean {
  if (made.name !== wanted.name) return false;
  if (match.arguments === "ignored" || wanted.arguments === undefined) return true;
  return isSame(made.arguments ?? {}, wanted.arguments, { subset: match.arguments === "subset" });
}

/** The expected call that each made call stands for, taking the earliest that fits. */
function pairInOrder(made: Call[], expected: Call[], match: Match): Map<Call, Call> {
  const pairs = new Map<Call, Call>();
  for (const call of made) {
    const wanted = expected[pairs.size];
    if (wanted && fits(call, wanted, match)) pairs.set(call, wanted);
  }
  return pairs;
}

/**
 * A matching by augmenting paths: a loose expectation may take the only call that fits a strict
 * one, and must then give that call up.
 */
function pairInAnyOrder(made: Call[], expected: Call[], match: Match): Map<Call, Call> {
  if (made.length * expected.length > LIMITS.callPairs) {
    throw ruleFailure(
      `Calls made times calls expected come to over ${LIMITS.callPairs}. Name fewer in match.tools.`,
    );
  }
  const fitting = new Map(
    expected.map((wanted) => [wanted, made.filter((call) => fits(call, wanted, match))]),
  );
  const pairs = new Map<Call, Call>();
  const place = (wanted: Call, tried: Set<Call>): boolean => {
    const calls = fitting.get(wanted) ?? [];
    const isFreed = (call: Call): boolean =>
      !tried.has(call) && place(pairs.get(call) as Call, tried.add(call));
    const call = calls.find((one) => !pairs.has(one)) ?? calls.find(isFreed);
    if (call) pairs.set(call, wanted);
    return call !== undefined;
  };
  for (const wanted of expected) if (!place(wanted, new Set())) break;
  return pairs;
}

function whyUnmet(wanted: Call, made: Call[], spare: Call[], match: Match): string {
  const expected = `expected ${label(wanted)}`;
  if (spare.some((call) => fits(call, wanted, match))) return `${expected} was made out of order`;
  const near = spare.find(({ name }) => name === wanted.name);
  if (!near) {
    const isShort = made.some((call) => fits(call, wanted, match));
    return `${expected} was ${isShort ? "made too few times" : "not made"}`;
  }
  const subset = match.arguments === "subset";
  const [actual, sought] = [near, wanted].map((call) => ({ arguments: call.arguments ?? {} }));
  return `in ${label(near)} ${difference(actual, sought, { subset })}`;
}

export const callsMatch: Checker = (value, operands, rule): Check => {
  const match = { ...MATCH_DEFAULTS, ...rule.match };
  const made = callsToCheck(value, match);
  if (!made) return NO_CALLS;
  const expected = callsToCheck(expectedCalls(rule, operands), match);
  if (!expected) return unreadable("what is expected is not a list of tool calls");
  const pairs = (match.order === "any" ? pairInAnyOrder : pairInOrder)(made, expected, match);
  const met = new Set(pairs.values());
  const unmet = expected.find((wanted) => !met.has(wanted));
  const spare = made.filter((call) => !pairs.has(call));
  if (unmet) return { holds: false, detail: whyUnmet(unmet, made, spare, match) };
  const extra = match.extraCalls === "forbidden" && spare[0];
  return extra ? { holds: false, detail: `${label(extra)} was not expected` } : { holds: true };
};

export const noRepeatedCalls: Checker = (value, [times = 1], rule): Check => {
  const calls = callsToCheck(value, { ...MATCH_DEFAULTS, ...rule.match });
  if (!calls) return NO_CALLS;
  const allowed = numberFrom(times);
  if (allowed === undefined) return unreadable("the number of times allowed is not a number");
  if (nestsDeeperThan(calls, LIMITS.jsonDepth)) return unreadable("its arguments nest too deeply");
  const earlier = new Map<string, { first: number; count: number }>();
  for (const call of calls) {
    const key = canonicalJson([call.name, call.arguments ?? {}]);
    const { first, count } = earlier.get(key) ?? { first: call.number, count: 0 };
    if (count >= allowed) return { holds: false, detail: `${label(call)} repeats call ${first}` };
    earlier.set(key, { first, count: count + 1 });
  }
  return { holds: true };
};
