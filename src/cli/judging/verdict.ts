import type { Evaluation, JudgedCriterion, RubricPin } from "../../api/evaluations.ts";
import { count } from "../../core/phrases.ts";
import { furtherExplanation } from "../../rubric/explanation.ts";
import { isMadeKey } from "../../rubric/own-criteria.ts";
import { nameOfPart, tallyOfParts } from "../../rubric/parts.ts";
import type { Part } from "../../rubric/result.ts";
import { answerOf, whyUnjudged } from "../../rubric/unjudged.ts";
import { EXIT, type ExitCode } from "../errors.ts";
import { decimal, fields, paint, type Style, sections, table, wrap } from "../terminal/text.ts";

const STYLE_OF_EXIT: Record<number, Style> = { 0: "green", 1: "red", 3: "yellow" };

/** A score with no threshold to miss is not a failure. */
export function exitCodeOf(evaluation: Evaluation): ExitCode {
  if (whyUnjudged(evaluation)) return EXIT.couldNotJudge;
  return evaluation.passed === false ? EXIT.failed : EXIT.passed;
}

/** In one coloured word: the outcome, or the status where there is none that counts. */
export function paintedOutcome(evaluation: Evaluation): string {
  const { status, outcome, unjudged } = evaluation;
  const word = status !== "Submitted" ? status : unjudged ? "Unjudged" : (outcome ?? status);
  return paint(STYLE_OF_EXIT[exitCodeOf(evaluation)] ?? "plain", word);
}

export function rubricLabel({ key, version }: Pick<RubricPin, "key" | "version">): string {
  return key.startsWith("inline:") ? key.slice(0, 15) : `${key}@${version ?? "draft"}`;
}

export function describeUsage({
  calls,
  inputTokens,
  outputTokens,
  cost,
}: Evaluation["usage"]): string {
  if (calls === 0) return "";
  const tokens = `${inputTokens.toLocaleString("en")} tokens in, ${outputTokens.toLocaleString("en")} out`;
  return [count(calls, "call"), tokens, ...(cost === null ? [] : [dollars(cost)])].join(", ");
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 1 ? 4 : 2)}`;
}

/** An evaluation for a terminal: the outcome, each criterion with its rationale, the provenance. */
export function describeVerdict(evaluation: Evaluation, rubricFile?: string): string {
  const { criteria, warnings, evaluator, model, reusedFrom, cascade } = evaluation;
  const explanation = furtherExplanation(evaluation);
  return sections(
    headline(evaluation),
    criteria.length > 0 && criteriaTable(criteria),
    explanation && wrap(explanation),
    warnings
      .map(({ code, message }) => `${paint("yellow", "warning:")} ${message} (${code})`)
      .join("\n"),
    fields({
      Rubric: rubricFile ?? rubricLabel(evaluation.rubric),
      "Judged by": model ? `${evaluator.name}, ${model}` : (evaluation.rater ?? evaluator.name),
      Usage: describeUsage(evaluation.usage),
      "First model": cascade && describeUsage(cascade.first.usage),
      "Usual judge": cascade && (describeUsage(cascade.judge.usage) || "not asked"),
      "Reused from": reusedFrom,
      Evaluation: evaluation.id,
    }),
  );
}

function headline(evaluation: Evaluation): string {
  const { score, passThreshold, band, error, completeness, points } = evaluation;
  const unjudged = whyUnjudged(evaluation);
  if (unjudged) {
    return `${paint("yellow", "Could not judge")}${error ? ` (${error.code})` : ""}\n${wrap(unjudged)}`;
  }
  const details = [
    `score ${precise(score)}`,
    passThreshold !== null && `threshold ${precise(passThreshold)}`,
    points &&
      (points.possible > 0 || points.earned < 0) &&
      `${points.earned} of ${points.possible} points`,
    band,
    completeness !== null && completeness < 1 && `${Math.floor(completeness * 100)}% answered`,
  ];
  return `${paintedOutcome(evaluation)}  ${details.filter(Boolean).join(", ")}`;
}

/** In full, since 0.699 rounded would look as if it reached 0.70. */
function precise(value: number | null): string {
  return value === null || Number(decimal(value)) === value ? decimal(value) : String(value);
}

function criteriaTable(criteria: readonly JudgedCriterion[]): string {
  const rows = criteria.map((criterion) => [
    nameOf(criterion),
    answerOf(criterion),
    decimal(criterion.score),
    weightOf(criterion),
    remarksOn(criterion),
  ]);
  const [header, ...lines] = table(["Criterion", "Answer", "Score", "Weight", ""], rows).split(
    "\n",
  );
  const explained = criteria.flatMap((criterion, index) => {
    const { description, rationale, quotes = [], parts } = criterion;
    const claimed = criterion.estimated ? " That is the model's own estimate." : "";
    return [
      lines[index],
      description !== nameOf(criterion) && description && wrap(description, "    "),
      ...(parts ? partLines(parts) : [rationale && wrap(rationale + claimed, "    ")]),
      ...quotes.map((quote) => paint("dim", wrap(quote, "    > "))),
    ];
  });
  return [header, ...explained].filter(Boolean).join("\n");
}

const LONGEST_NAME = 48;

/** A made key says nothing, so the criterion's words stand in its place until they are erased. */
function nameOf({ key, description }: JudgedCriterion): string {
  if (!isMadeKey(key) || description === undefined) return key;
  const line = [...description.replace(/\s+/g, " ")];
  return line.length > LONGEST_NAME
    ? `${line.slice(0, LONGEST_NAME - 1).join("")}…`
    : line.join("");
}

function weightOf({ points, weightShare }: JudgedCriterion): string | null {
  if (points !== undefined)
    return points === 0
      ? null
      : `${points > 0 ? "+" : ""}${points} ${Math.abs(points) === 1 ? "point" : "points"}`;
  return weightShare === null ? null : `${Math.round(weightShare * 100)}%`;
}

/** The count, then each part that fell short, with the reason. */
function partLines(parts: Part[]): (string | undefined)[] {
  const unmet = parts.flatMap((part, index) =>
    part.met
      ? []
      : [
          wrap(`Not met: ${nameOfPart(part, index)}`, "    "),
          part.rationale && paint("dim", wrap(part.rationale, "      ")),
        ],
  );
  return [wrap(tallyOfParts(parts), "    "), ...unmet];
}

function remarksOn(criterion: JudgedCriterion): string {
  const { required, gateFailed, pass, spread, expectedScore, model } = criterion;
  return [
    required && "required",
    gateFailed && paint("red", "gate failed"),
    pass === false && paint("red", "below its pass score"),
    spread && `samples differ by ${decimal(spread)}`,
    expectedScore !== undefined && `expected ${decimal(expectedScore)}`,
    model && `by ${model}`,
  ]
    .filter(Boolean)
    .join(", ");
}
