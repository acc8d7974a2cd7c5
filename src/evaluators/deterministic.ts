import type { Answer } from "../rubric/result.ts";
import { referencedPath } from "../rubric/rule-path.ts";
import { pointNamed } from "../rubric/scale.ts";
import type { Rule } from "../rubric/schema.ts";
import { type Leaf, leaves } from "../rubric/tree.ts";
import type { Content } from "../subject/content.ts";
import type { Evaluator } from "./contract.ts";
import { lengthOf, OPERATORS } from "./deterministic-operators.ts";
import { pathReader } from "./deterministic-paths.ts";

const LONGEST_VALUES_SHOWN = 120;

function describe({ path, operator, values = [] }: Rule): string {
  const written = values.map((value) => referencedPath(value) ?? JSON.stringify(value));
  const characters = [...written.join(/between$/i.test(operator) ? " and " : ", ")];
  const cut = characters.length > LONGEST_VALUES_SHOWN ? "…" : "";
  const shown = characters.slice(0, LONGEST_VALUES_SHOWN).join("") + cut;
  return `Checked that ${path} ${OPERATORS[operator].phrase} ${shown}`.trimEnd();
}

/** The fact behind a rule's result, where it can be given without repeating the subject's text. */
function finding(rule: Rule, value: unknown, absentPath: string | undefined): string {
  if (absentPath !== undefined) return ` (${absentPath} is absent)`;
  const length = rule.operator === "lengthBetween" ? lengthOf(value) : undefined;
  if (length !== undefined) return ` (its length is ${length})`;
  return typeof value === "number" || typeof value === "boolean" ? ` (it is ${value})` : "";
}

function answerLeaf(leaf: Leaf, read: (path: string) => unknown): Answer | undefined {
  const { key, rule } = leaf;
  if (!rule) return undefined;
  const value = read(rule.path);
  let absentPath = value === undefined ? rule.path : undefined;
  const operands = (rule.values ?? []).map((written) => {
    const path = referencedPath(written);
    const operand = path === undefined ? written : read(path);
    if (operand === undefined) absentPath ??= path;
    return operand;
  });
  if (absentPath !== undefined && rule.notApplicableWhenMissing) {
    return { key, notApplicable: true, rationale: `Not applicable: ${absentPath} is absent.` };
  }
  const holds = OPERATORS[rule.operator].holds(value, operands);
  const outcome = holds ? rule.levelWhenTrue : rule.levelWhenFalse;
  if (outcome === undefined) return undefined;
  const rationale = `${describe(rule)}: ${holds ? "yes" : "no"}${finding(rule, value, absentPath)}.`;
  return { key, ...pointNamed(leaf.scale, outcome), rationale };
}

/** Answers the leaves that have a rule, and an outcome for the way that it went. */
export function answerByRules(ruleLeaves: readonly Leaf[], content: Content): Answer[] {
  const read = pathReader(content);
  return ruleLeaves.flatMap((leaf) => answerLeaf(leaf, read) ?? []);
}

export const deterministic: Evaluator = {
  name: "Deterministic",
  type: "Deterministic",
  description: "Answers each criterion by its rule, with no model. The others stay unanswered.",
  whyUnanswered: "Give each a rule with both outcomes, or use the LLM evaluator.",
  async evaluate({ version, content }) {
    return { answers: answerByRules(leaves(version), content) };
  },
};
