import { acceptAnswers, isAnswered } from "./answers.ts";
import type { Answer, CriterionResult, Outcome, Result } from "./result.ts";
import { round } from "./round.ts";
import { scoreAnswer } from "./scale.ts";
import type { Criterion, Rubric } from "./schema.ts";
import { type Leaf, leaves } from "./tree.ts";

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

/** A node with its unrounded score. */
interface ScoredNode {
  node: Criterion;
  score: number | null;
  /** Set on leaves alone. */
  leaf?: Leaf;
  answer?: Answer;
  /** Whether the node is, or contains, a counted leaf that nobody answered. */
  hasGap: boolean;
  children: ScoredNode[];
}

type Included = ScoredNode & { score: number };

interface Part {
  score: number;
  weight: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, x) => total + x, 0);
const weightOf = ({ node }: ScoredNode): number => node.weight ?? 1;
const isIncluded = (scored: ScoredNode): scored is Included =>
  !scored.node.advisory && scored.score !== null;

/** Null when the weights total 0. */
function weightedMean(parts: readonly Part[]): number | null {
  const total = sum(parts.map((part) => part.weight));
  return total === 0 ? null : sum(parts.map((part) => part.weight * part.score)) / total;
}

/** Each counted, scored sibling's share of the weight of all such siblings. */
function weightShares(siblings: readonly ScoredNode[]): Map<ScoredNode, number> {
  const included = siblings.filter(isIncluded);
  const total = sum(included.map(weightOf));
  return new Map(
    included.map((each) => [each, total === 0 ? 1 / included.length : weightOf(each) / total]),
  );
}

function rollUp(children: readonly ScoredNode[], by?: Criterion["rollup"]): number | null {
  const included = children.filter(isIncluded);
  // Zero would read as "judged and found wanting"; here nothing was judged.
  if (included.length === 0) return null;
  const scores = included.map((child) => child.score);
  if (by === "Minimum") return Math.min(...scores);
  if (by === "Maximum") return Math.max(...scores);
  const parts = included.map((child) => ({ score: child.score, weight: weightOf(child) }));
  return weightedMean(parts) ?? sum(scores) / scores.length;
}

function leafScore(leaf: Leaf, answer: Answer): number | null {
  if (!answer.notApplicable) return scoreAnswer(leaf.scale, answer);
  return leaf.notApplicablePolicy === "CountAsZero" && !leaf.advisory ? 0 : null;
}

/** Scores the tree from its leaves up. */
function scoreTree(rubric: Rubric, answers: ReadonlyMap<string, Answer>): ScoredNode[] {
  const leafByKey = new Map(leaves(rubric).map((leaf) => [leaf.key, leaf]));
  const visit = (node: Criterion): ScoredNode => {
    if (node.criteria) {
      const children = node.criteria.map(visit);
      const hasGap = children.some((child) => child.hasGap);
      return { node, score: rollUp(children, node.rollup), hasGap, children };
    }
    const leaf = leafByKey.get(node.key);
    const answer = answers.get(node.key);
    const answered = leaf && answer && isAnswered(answer);
    const score = answered ? leafScore(leaf, answer) : null;
    return { node, leaf, answer, score, hasGap: !answered && !node.advisory, children: [] };
  };
  return rubric.criteria.map(visit);
}
