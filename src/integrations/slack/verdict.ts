// One evaluation, in words for a channel.

import type { Evaluation, JudgedCriterion } from "../../api/evaluations.ts";
import { shortened } from "../../core/phrases.ts";
import type { Outcome } from "../../rubric/result.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { nodes, policyOf } from "../../rubric/tree.ts";
import { answerOf, whyUnjudged } from "../../rubric/unjudged.ts";
import type { Links } from "../links.ts";
import type { Note } from "./blocks.ts";

export interface Verdict {
  evaluation: Evaluation;
  /** The version that judged it. */
  rubric: Rubric;
  /** Given for a subject that has no id to be known by. */
  output?: unknown;
}

const CRITERIA_SHOWN = 3;
const NAME_LENGTH = 80;
const EXCERPT_LENGTH = 140;

const TITLES: Record<Outcome, string> = {
  Passed: "Passed",
  Scored: "Scored",
  BelowThreshold: "Below threshold",
  GateFailed: "Failed a gate",
  NotApplicableFailure: "Failed, since a required criterion did not apply",
  Incomplete: "Incomplete",
};

export function verdictNote(verdict: Verdict, links: Links): Note {
  const { evaluation } = verdict;
  const { id, outcome, passed } = evaluation;
  const about = aboutOf(verdict);
  const link = links.page(["evaluations", id]);
  const reason = whyUnjudged(evaluation);
  if (reason !== undefined || outcome === null) {
    const lines = [about, reason ?? ""];
    return { tone: "unjudged", title: "Could not judge", lines, links: [["See why", link]] };
  }
  return {
    tone: passed === null ? "plain" : passed ? "good" : "bad",
    title: TITLES[outcome] + scoreOf(evaluation),
    lines: [about, ...(passed === false ? shortfallsOf(verdict) : [])],
    links: [["Open the verdict", link]],
  };
}

function aboutOf({ evaluation, rubric, output }: Verdict): string {
  const { subjectId, subjectDigest, purpose, contextId, evaluator } = evaluation;
  const words = typeof output === "string" ? output : JSON.stringify(output);
  const nameless = words?.trim()
    ? `“${shortened(words.trim().slice(0, 2 * EXCERPT_LENGTH + 2), EXCERPT_LENGTH)}”`
    : subjectId.slice(0, 10);
  const named = subjectId === subjectDigest ? nameless : subjectId;
  return [
    shortened(rubric.name, NAME_LENGTH),
    purpose === "Test" ? `test of ${contextId ?? named}` : named,
    ...(evaluator.type === "Human" ? ["reviewed by a person"] : []),
  ].join(" · ");
}

function scoreOf({ score, passThreshold, outcome }: Evaluation): string {
  if (score === null) return "";
  if (outcome !== "BelowThreshold" || passThreshold === null) return `: ${score.toFixed(2)}`;
  // As many places as it takes to show that the score falls short.
  const places = [2, 3, 4, 5].find((n) => score.toFixed(n) !== passThreshold.toFixed(n)) ?? 6;
  return `: ${score.toFixed(places)}, passes at ${passThreshold.toFixed(places)}`;
}

/** What fails the verdict by itself comes first, and then what cost the most. */
function shortfallsOf({ evaluation, rubric }: Verdict): string[] {
  const defined = new Map(nodes(rubric.criteria).map((node) => [node.key, node]));
  const isFatal = ({ key, gateFailed, notApplicable }: JudgedCriterion): boolean => {
    const node = defined.get(key);
    if (!notApplicable || !node || node.advisory) return gateFailed;
    return gateFailed || policyOf(rubric, node) === "FailEvaluation";
  };
  const lossOf = ({ key, score, weightShare }: JudgedCriterion): number =>
    defined.get(key)?.criteria ? 0 : (1 - (score ?? 1)) * (weightShare ?? 0);
  const short = evaluation.criteria
    .filter((criterion) => isFatal(criterion) || lossOf(criterion) > 0)
    .sort((a, b) => Number(isFatal(b)) - Number(isFatal(a)) || lossOf(b) - lossOf(a));
  const lines = short.slice(0, CRITERIA_SHOWN).map((criterion) => {
    const { key, description, gateFailed, score, rationale } = criterion;
    const name = shortened(defined.get(key)?.name ?? description ?? key, NAME_LENGTH);
    const answer =
      shortened(answerOf(criterion), NAME_LENGTH) || (score?.toFixed(2) ?? "no answer");
    return `• ${name}${gateFailed ? " (gate)" : ""}: ${answer}.${rationale ? ` ${rationale}` : ""}`;
  });
  const more = short.length - lines.length;
  return more > 0 ? [...lines, `and ${more} more`] : lines;
}
