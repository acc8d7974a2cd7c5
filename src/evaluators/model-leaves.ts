import type { Rubric } from "../rubric/schema.ts";
import type { Settings } from "../rubric/settings.ts";
import { type Leaf, leaves } from "../rubric/tree.ts";
import type { EvaluatorInput, EvaluatorOutput } from "./contract.ts";
import { answerByRules } from "./deterministic/evaluator.ts";

/** The leaves that are put to a model: those without a rule. */
export function modelLeaves(version: Rubric): Leaf[] {
  return leaves(version).filter((leaf) => !leaf.rule);
}

/** Joins the rules' answers with the model's. Rules run first, so a failed one costs no call. */
export async function withRuleAnswers(
  { version, content }: EvaluatorInput,
  askModel: () => Promise<EvaluatorOutput[]> = async () => [],
): Promise<EvaluatorOutput> {
  const answers = answerByRules(leaves(version), content);
  return joined([{ answers }, ...(await askModel())]);
}

/** One output from several that answer different leaves. */
export function joined(outputs: EvaluatorOutput[]): EvaluatorOutput {
  const explanations = new Set(outputs.flatMap((output) => output.explanation ?? []));
  const warnings = outputs.flatMap((output) => output.warnings ?? []);
  return {
    answers: outputs.flatMap((output) => output.answers),
    explanation: [...explanations].join(" ") || undefined,
    warnings: [...new Map(warnings.map((warning) => [JSON.stringify(warning), warning])).values()],
  };
}

/** Warns of ignored `samples` or `panel`, which only the LLM evaluator takes. */
export function askedOnce({ samples = 1, panel = [] }: Settings): EvaluatorOutput {
  if (samples === 1 && panel.length <= 1) return { answers: [] };
  const message = "One model was asked once: only the LLM evaluator takes samples or a panel.";
  return { answers: [], warnings: [{ code: "setting_ignored", message }] };
}
