import { acceptAnswers } from "./answers.ts";
import type { Answer, CriterionResult, Outcome, Result } from "./result.ts";
import { rollUp, type ScoredNode, scoreTree, weightedMean, weightShares } from "./rollup.ts";
import { round } from "./round.ts";
import type { Rubric } from "./schema.ts";

export { requireSupport } from "./answers.ts";

interface Row extends ScoredNode {
  share: number | null;
  /** The product of the weight shares from this node up to the root. */
  reach: number;
  /** Whether every ancestor is a weighted mean, so the node has a definite part of the total. */
  additive: boolean;
}

const roundOrNull = (x: number | null): number | null => (x === null ? null : round(x));
const isBelow = (x: number, bound: number): boolean => round(x) < round(bound);

function rowsOf(siblings: ScoredNode[], parentReach: number, additive: boolean): Row[] {
  const shares = weightShares(siblings);
  return siblings.flatMap((scored) => {
    const share = shares.get(scored) ?? null;
    const reach = parentReach * (share ?? 0);
    const isMean = (scored.node.rollup ?? "WeightedMean") === "WeightedMean";
    const descendants = rowsOf(scored.children, reach, additive && isMean);
    return [{ ...scored, share, reach, additive }, ...descendants];
  });
}

function gateFailed({ node, score, hasGap }: Row): boolean {
  if (!node.gate) return false;
  return score === null ? hasGap : isBelow(score, node.gate.minimum ?? 0);
}

function criterionResult(row: Row): CriterionResult {
  const { node, score, share } = row;
  const contributes = score !== null && share !== null && row.additive;
  return {
    key: node.key,
    ...row.answer,
    score: roundOrNull(score),
    weightShare: roundOrNull(share),
    contribution: contributes ? round(score * row.reach) : null,
    gateFailed: gateFailed(row),
    pass: score === null || node.passScore === undefined ? null : !isBelow(score, node.passScore),
  };
}

function completenessOf(counted: Row[]): number {
  const scored = counted.filter((row) => row.score !== null).length;
  const applicable = scored + counted.filter((row) => row.hasGap).length;
  return applicable === 0 ? 1 : scored / applicable;
}

function confidenceOf(counted: Row[]): number | null {
  return weightedMean(
    counted.flatMap(({ answer, reach }) =>
      answer?.confidence === undefined ? [] : { score: answer.confidence, weight: reach },
    ),
  );
}

function bandOf(rubric: Rubric, total: number): string | null {
  const band = rubric.bands?.find(
    ({ min, max }) => !isBelow(total, min) && (isBelow(total, max) || round(max) === 1),
  );
  return band?.label ?? null;
}

function raisesFailure({ answer, leaf }: Row): boolean {
  return answer?.notApplicable === true && leaf?.notApplicablePolicy === "FailEvaluation";
}

function passedOf(outcome: Outcome, canFail: boolean): boolean | null {
  if (outcome === "Scored" || (outcome === "Incomplete" && !canFail)) return null;
  return outcome === "Passed";
}

/** Turns answers to a valid rubric into a result. Every score in Assay comes from here. */
export function score(
  rubric: Rubric,
  answers: readonly Answer[],
  options: { passThreshold?: number } = {},
): Result {
  const tree = scoreTree(rubric, acceptAnswers(rubric, answers));
  const rows = rowsOf(tree, 1, true);
  const counted = rows.filter((row) => row.leaf && !row.leaf.advisory);
  const total = rollUp(tree);
  const completeness = completenessOf(counted);
  const threshold = options.passThreshold ?? rubric.passThreshold;

  const decide = (): Outcome => {
    if (isBelow(completeness, rubric.minimumCompleteness ?? 0)) return "Incomplete";
    if (counted.some(raisesFailure)) return "NotApplicableFailure";
    if (total === null) return "Incomplete";
    if (rows.some(gateFailed)) return "GateFailed";
    if (threshold === undefined) return "Scored";
    return isBelow(total, threshold) ? "BelowThreshold" : "Passed";
  };
  const outcome = decide();
  const { min, max } = rubric.displayRange ?? { min: 0, max: 100 };
  return {
    score: roundOrNull(total),
    displayScore: total === null ? null : round(min + total * (max - min)),
    outcome,
    passed: passedOf(outcome, threshold !== undefined || rows.some((row) => row.node.gate)),
    completeness: round(completeness),
    confidence: roundOrNull(confidenceOf(counted)),
    band: total === null ? null : bandOf(rubric, total),
    criteria: rows.map(criterionResult),
  };
}
