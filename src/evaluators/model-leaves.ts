import { AssayError } from "../core/errors.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { Settings } from "../rubric/settings.ts";
import { type Leaf, leaves } from "../rubric/tree.ts";
import type { EvaluatorInput, EvaluatorOutput } from "./contract.ts";
import { answerByRules } from "./deterministic/evaluator.ts";

/** The leaves that are put to a model: those without a rule. */
export function modelLeaves(version: Rubric): Leaf[] {
  return leaves(version).filter((leaf) => !leaf.rule);
}

/** Of those, the ones that are asked of the subject as a whole. */
export function wholeLeaves(version: Rubric): Leaf[] {
  return modelLeaves(version).filter((leaf) => !leaf.askOfEach);
}

/** Refuses a rubric with a leaf that is asked of each part, which `who` cannot do. */
export function refuseParts(
  version: Rubric,
  who: string,
  hint = "Use the LLM evaluator, or remove askOfEach.",
): void {
  const leaf = modelLeaves(version).find(({ askOfEach }) => askOfEach);
  if (!leaf) return;
  const message = `"${leaf.key}" has askOfEach, and ${who} judges only whole subjects.`;
  throw new AssayError(400, { code: "parts_not_supported", message, hint });
}

/** `Promise.all`, but all end before a failure is thrown, so that every call is on record. */
export async function allEnded<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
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

/** A call about one criterion asks for no explanation, so its rationale serves as one. */
export function explained(output: EvaluatorOutput): EvaluatorOutput {
  const { answers, explanation } = output;
  return explanation || answers.length > 1
    ? output
    : { ...output, explanation: answers[0]?.rationale };
}

/** Warns of ignored `samples` or `panel`, which only the LLM evaluator takes. */
export function askedOnce({ samples = 1, panel = [] }: Settings): EvaluatorOutput {
  if (samples === 1 && panel.length <= 1) return { answers: [] };
  const message = "One model was asked once: only the LLM evaluator takes samples or a panel.";
  return { answers: [], warnings: [{ code: "setting_ignored", message }] };
}
