import type { Comparison, Preference, Verdict } from "../api/comparisons.ts";
import type { EvaluatorOutput } from "../evaluators/contract.ts";
import { preferenceRubric } from "../evaluators/pairwise.ts";
import type { CriterionResult } from "../rubric/result.ts";
import { round } from "../rubric/round.ts";
import type { Rubric } from "../rubric/schema.ts";
import { score } from "../rubric/score.ts";

export type PairVerdict = Verdict & Pick<Comparison, "orders" | "criteria">;

export const NO_VERDICT: PairVerdict = {
  winner: null,
  score: null,
  consistent: null,
  orders: null,
  criteria: [],
};

const SWAPPED: Record<string, string> = { First: "Second", Second: "First", Tie: "Tie" };

/** Scores each order for `a`. A preference stands only if it survives the swap. */
export function pairVerdict(rubric: Rubric, ab: EvaluatorOutput, ba: EvaluatorOutput): PairVerdict {
  const preferences = preferenceRubric(rubric);
  const swapped = ba.answers.map((answer) => ({ ...answer, level: SWAPPED[answer.level ?? ""] }));
  const [one, other] = [score(preferences, ab.answers), score(preferences, swapped)];
  const orders = {
    ab: { ...preferenceOf(one.score), explanation: ab.explanation },
    ba: { ...preferenceOf(other.score), explanation: ba.explanation },
  };
  const criteria = one.criteria.map((node, index) => {
    const sides = { ab: sideOf(node), ba: sideOf(other.criteria[index] as CriterionResult) };
    return { key: node.key, ...agreed(sides), orders: sides };
  });
  return { ...agreed(orders), orders, criteria };
}

function preferenceOf(forA: number | null): Preference {
  if (forA === null) return { winner: null, score: null };
  return { winner: forA > 0.5 ? "a" : forA < 0.5 ? "b" : "tie", score: forA };
}

function sideOf(node: CriterionResult): Comparison["criteria"][number]["orders"]["ab"] {
  const { rationale, quotes, confidence } = node;
  return { ...preferenceOf(node.score), rationale, quotes, confidence };
}

function agreed({ ab, ba }: Record<"ab" | "ba", Preference>): Verdict {
  if (ab.score === null || ba.score === null)
    return { winner: null, score: null, consistent: null };
  const consistent = ab.winner === ba.winner;
  const winner = consistent ? ab.winner : "tie";
  return { winner, score: round((ab.score + ba.score) / 2), consistent };
}
