// The tests that the form offers for a rule. Two of them are stored as `matches`.
import { defined } from "../../../core/values.ts";
import { patternOf, phrasesIn, phrasesTyped } from "../../../rubric/phrases.ts";
import { textOfValues, valuesIn } from "../../../rubric/rule-values.ts";
import type { Rule } from "../../../rubric/schema.ts";

type Test = Rule["operator"] | "anyPhrase" | "noPhrase";

const PHRASES = "One phrase a line. Found in any letter case, and inside longer words too";
const ONE = 'One value: text, a number, JSON, or {path: reference} for another field. "5" is text';
const SEVERAL = 'One a line, each compared with the whole field. Letter case counts. "5" is text';
const NUMBER = "One number, or {path: reference} for another field";
const BOUNDS = "Two lines: the lowest, then the highest";
const NOTHING = "Leave this empty";

export const TESTS: Record<Test, [name: string, valuesHint: string]> = {
  contains: [
    "contains",
    "One text, in exactly this letter case. To ban phrases, choose the test “contains none of these phrases”",
  ],
  noPhrase: ["contains none of these phrases", PHRASES],
  anyPhrase: ["contains any of these phrases", PHRASES],
  matches: ["matches the pattern", "One regular expression. (?i) at its start ignores letter case"],
  equals: ["equals", `${ONE}. Letter case counts`],
  notEquals: ["does not equal", `${ONE}. Letter case counts`],
  in: ["is one of", SEVERAL],
  notIn: ["is none of", SEVERAL],
  exists: ["is present", NOTHING],
  isJson: ["is JSON", NOTHING],
  matchesSchema: ["fits the JSON Schema", "One schema, as JSON"],
  lengthBetween: ["has a length between", BOUNDS],
  gte: ["is at least", NUMBER],
  lte: ["is at most", NUMBER],
  between: ["is between", BOUNDS],
  callsMatch: ["has the tool calls", "A JSON list of calls, [] for none, or {path: reference}"],
  noRepeatedCalls: ["repeats no tool call", "How often one call may be made, or empty for once"],
};

type Outcomes = Pick<Rule, "levelWhenTrue" | "levelWhenFalse" | "each">;

/** "Every element has none" is the opposite of "any element has one". */
function opposite<Given extends Outcomes>(rule: Given): Given {
  const { levelWhenTrue, levelWhenFalse, each } = rule;
  return defined({
    ...rule,
    levelWhenTrue: levelWhenFalse,
    levelWhenFalse: levelWhenTrue,
    each: each && (each === "any" ? "all" : "any"),
  }) as Given;
}

export interface ShownRule extends Omit<Rule, "operator" | "values"> {
  test: Test;
  text: string;
}

/** `usual` has the scale's best answer when it holds. A rule that goes the other way is a ban. */
export function asShown(rule: Rule, usual: Outcomes): ShownRule {
  const { operator, values = [], ...rest } = rule;
  const isBan =
    rule.levelWhenTrue === usual.levelWhenFalse || rule.levelWhenFalse === usual.levelWhenTrue;
  const phrases = values.length === 1 ? phrasesIn(values[0]) : undefined;
  const isAwaitingPhrases = isBan && values.length === 0;
  if (operator !== "matches" || !(phrases || isAwaitingPhrases)) {
    return { ...rest, test: operator, text: textOfValues(rule) };
  }
  const text = phrases?.join("\n") ?? "";
  return isBan
    ? { ...opposite(rest), test: "noPhrase", text }
    : { ...rest, test: "anyPhrase", text };
}

export function asStored({ test, text, path, ...rest }: ShownRule): Rule {
  if (test !== "anyPhrase" && test !== "noPhrase") {
    const values = valuesIn(text, test);
    return { path, operator: test, values: values.length > 0 ? values : undefined, ...rest };
  }
  const phrases = phrasesTyped(text);
  const values = phrases.length > 0 ? [patternOf(phrases)] : undefined;
  return { path, operator: "matches", values, ...(test === "noPhrase" ? opposite(rest) : rest) };
}

/** A refusal of a rule's values, in the words of the form. */
export function aboutValues(message: string): string {
  const [, operator = "", takes, given] = /^(\w+) takes (.+), not (\d+)\.$/.exec(message) ?? [];
  if (!Object.hasOwn(TESTS, operator)) return message;
  if (given === "0") return "This is empty. Type what the rule should test for.";
  const several = ["contains", "matches"].includes(operator)
    ? ` For several phrases, choose the test “${TESTS.noPhrase[0]}” or “${TESTS.anyPhrase[0]}”.`
    : "";
  return `The test “${TESTS[operator as Test][0]}” takes ${takes}, and was given ${given}.${several}`;
}
