import type { CriterionResult, Result } from "./result.ts";
import type { Criterion, Rubric } from "./schema.ts";
import { policyOf } from "./tree.ts";

interface Shortfall {
  leaf: Criterion;
  result: CriterionResult;
}

/**
 * The counted leaves to blame for a result that did not pass: leaves below their own pass score,
 * below a failed gate that covers them, or below a threshold that the total missed.
 */
export function shortfalls(
  rubric: Rubric,
  { score, criteria }: Pick<Result, "score" | "criteria">,
  passThreshold: number | null,
): Shortfall[] {
  const results = new Map(criteria.map((result) => [result.key, result]));

  function under(node: Criterion, inherited: number): Shortfall[] {
    const result = results.get(node.key);
    if (!result || node.advisory) return [];
    const bar = Math.max(inherited, (result.gateFailed && node.gate?.minimum) || 0);
    if (node.criteria) return node.criteria.flatMap((child) => under(child, bar));
    const policy = policyOf(rubric, node);
    const missing = result.notApplicable ? policy === "FailEvaluation" : bar > 0;
    const short = result.score === null ? missing : result.score < bar || result.pass === false;
    return short || result.gateFailed ? [{ leaf: node, result }] : [];
  }

  const missed = score !== null && passThreshold !== null && score < passThreshold;
  return rubric.criteria.flatMap((node) => under(node, missed ? passThreshold : 0));
}
