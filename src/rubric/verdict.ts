import type { Evaluation, JudgedCriterion } from "../api/evaluations.ts";
import { causeOfUnjudged } from "./unjudged.ts";

/** Why an evaluation is neither a pass nor a failure of its subject, if it is neither. */
export function whyUnjudged(evaluation: Evaluation): string | undefined {
  const { error, status, unjudged, outcome, score } = evaluation;
  if (error) return error.message;
  if (outcome === null) return `The evaluation is ${status}.`;
  if (unjudged) return causeOfUnjudged(evaluation.warnings).message;
  if (score === null && outcome === "Incomplete") return "No criterion was scored.";
  return undefined;
}

/** A criterion's answer as it was given; empty for a group or an unanswered leaf. */
export function answerOf({ notApplicable, level, value }: JudgedCriterion): string {
  return notApplicable ? "N/A" : String(level ?? value ?? "");
}
