import { answerByRules } from "../../src/evaluators/deterministic/evaluator.ts";
import { parseValidRubric } from "../../src/rubric/parse.ts";
import { leaves } from "../../src/rubric/tree.ts";
import { leaf, rubricOf } from "./rubrics.ts";

export const MUST_NOT = { levelWhenTrue: 0, levelWhenFalse: 1 };

export const ruled = (fields, more = {}) =>
  rubricOf([
    leaf("a", {
      rule: { path: "output", levelWhenTrue: 1, levelWhenFalse: 0, ...fields },
      ...more,
    }),
  ]);

/** The answer of one rule, which reads `output` and must hold unless it says otherwise. */
export function answer(fields, data, more = {}) {
  return answerByRules(leaves(parseValidRubric(ruled(fields, more))), { data })[0];
}

/** "pass", "fail", or "unjudged" when the rule could not judge. */
export function outcome(fields, data) {
  try {
    return answer(fields, data).value === 1 ? "pass" : "fail";
  } catch (error) {
    if (error.code === "rule_failed") return "unjudged";
    throw error;
  }
}

/** A conversation that makes these calls, each `[name, arguments, failed]`, and then replies. */
export function run(calls, reply = "Done.") {
  const turns = calls.flatMap(([name, input = {}, failed = false]) => {
    const text = typeof input === "string" ? input : JSON.stringify(input);
    const call = { id: "c", type: "function", function: { name, arguments: text } };
    return [
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: "c", content: "ok", ...(failed && { is_error: true }) },
    ];
  });
  return {
    messages: [{ role: "user", content: "Help." }, ...turns, { role: "assistant", content: reply }],
  };
}
