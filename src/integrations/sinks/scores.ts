import type { Evaluation } from "../../api/evaluations.ts";
import { stableId } from "../../core/ids.ts";

export interface Score {
  /** A UUID that is the same on every attempt, so that the platform keeps one. */
  id: string;
  name: string;
  value: number;
  comment?: string;
  metadata: Record<string, unknown>;
}

/** What a platform is told of a verdict. "Could not judge" gives nothing. */
export function scoresOf(evaluation: Evaluation, perCriterion = false): Score[] {
  const { id, status, unjudged, rubric, score, explanation, outcome, model } = evaluation;
  if (status !== "Submitted" || unjudged) return [];
  const metadata = { evaluationId: id, rubricVersion: rubric.version, outcome, model };
  const criteria = (perCriterion ? evaluation.criteria : []).map((criterion) => ({
    name: `${rubric.key}.${criterion.key}`,
    value: criterion.score,
    comment: criterion.rationale,
  }));
  return [{ name: rubric.key, value: score, comment: explanation }, ...criteria].flatMap(
    ({ name, value, comment }) =>
      value === null
        ? []
        : { id: stableId(`${id} ${name}`), name, value, comment: comment ?? undefined, metadata },
  );
}
