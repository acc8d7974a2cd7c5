import criterionTemplate from "../../prompts/parts/pairwise-criterion.mustache";
import frame from "../../prompts/parts/pairwise-frame.mustache";
import type { Pair } from "../api/comparisons.ts";
import { JudgeFailure } from "../core/errors.ts";
import { defined } from "../core/values.ts";
import { isAnswered } from "../rubric/answers.ts";
import type { Answer } from "../rubric/result.ts";
import { round } from "../rubric/round.ts";
import { scoreAnswer } from "../rubric/scale.ts";
import type { Criterion, Rubric, Scale } from "../rubric/schema.ts";
import { type Leaf, leaves } from "../rubric/tree.ts";
import type { Content } from "../subject/content.ts";
import type { EvaluatorInput, EvaluatorOutput, Services } from "./contract.ts";
import { answerByRules } from "./deterministic/evaluator.ts";
import { askAll, questionsFor } from "./llm.ts";
import { joined } from "./model-leaves.ts";
import { type Briefing, composeSystem } from "./prompting/compose.ts";
import { type EntryReader, readEntry } from "./reply/read.ts";
import { shippedSchemas } from "./reply/schema.ts";
import { requireFields } from "./required-fields.ts";

/** Which output the judge is shown first. */
type Order = "ab" | "ba";

export interface PairInput extends Omit<EvaluatorInput, "content"> {
  pair: Pair;
}

const PREFERENCE: Scale = {
  type: "levels",
  levels: [
    { label: "First", value: 1 },
    { label: "Second", value: 0 },
    { label: "Tie", value: 0.5 },
  ],
};

/**
 * The rubric's tree and weights over the answers First, Second and Tie. Every group is a weighted
 * mean, since a minimum or a gate would favour one position.
 */
export function preferenceRubric({ name, criteria }: Rubric): Rubric {
  const convert = ({ gate, rollup, anchors, passScore, ...node }: Criterion): Criterion =>
    node.criteria
      ? { ...node, criteria: node.criteria.map(convert) }
      : { ...node, scale: "preference", notApplicablePolicy: "NotAllowed" };
  return { name, scales: { preference: PREFERENCE }, criteria: criteria.map(convert) };
}

/** Refuses a pair of which either side lacks a field that the rubric requires. */
export function requireFieldsOfPair(rubric: Rubric, { a, b, ...shared }: Pair): void {
  for (const output of [a, b]) requireFields(rubric, { data: { ...shared, output } });
}

/** Answers to the preference rubric, with the outputs shown in one order. */
export async function judgeOrder(order: Order, given: PairInput): Promise<EvaluatorOutput> {
  const { a, b, input, context, reference } = given.pair;
  const shared = defined({ input, context, reference });
  const [first, second] = order === "ab" ? [a, b] : [b, a];
  const byRule = compareByRules(given.version, shared, first, second);
  const asked: EvaluatorInput = {
    ...given,
    version: preferenceRubric(given.version),
    content: { data: { ...shared, first, second } },
    // "lenient" would fill a gap with the worst answer, which here is a vote for Second.
    settings: { ...given.settings, onBadAnswer: "fail" },
    services: labelled(order, given.services),
  };
  const questions = questionsFor(asked, (group) => briefing(given, group));
  return joined([{ answers: byRule }, ...(await askAll(asked, questions, readPreference))]);
}

function labelled(order: Order, { chat, prompts }: Services): Services {
  return { prompts, chat: (request) => chat({ ...request, label: `${order}/${request.label}` }) };
}

/** The judge reads each criterion as it was written, anchors included. */
function briefing(given: PairInput, asked: Leaf[]): Briefing {
  const keys = new Set(asked.map(({ key }) => key));
  const written = leaves(given.version).filter(({ key }) => keys.has(key));
  const judge = given.services.prompts.judge?.template ?? "";
  const system = composeSystem({ frame, judge, criterion: criterionTemplate }, written, given);
  return { system, ...shippedSchemas(asked) };
}

const readPreference: EntryReader = (leaf, entry) => {
  const { notApplicable, ...answer } = readEntry(leaf, entry);
  return notApplicable ? { ...answer, level: "Tie" } : answer;
};

/** A rule is applied to each output, and the higher score wins. */
function compareByRules(version: Rubric, shared: object, ...outputs: unknown[]): Answer[] {
  const contents: Content[] = outputs.map((output) => ({ data: { ...shared, output } }));
  return leaves(version)
    .filter((leaf) => leaf.rule)
    .map((leaf) => {
      const [first, second] = contents.map((content) => answerByRules([leaf], content)[0]);
      if (!first || !second) {
        const message = `The rule of "${leaf.key}" has no outcome for one of the outputs. Give it both levelWhenTrue and levelWhenFalse.`;
        throw new JudgeFailure("rule_failed", message);
      }
      const rationale = `First: ${first.rationale} Second: ${second.rationale}`;
      // Only an advisory rule comes back unanswered when it could not judge.
      if (!isAnswered(first) || !isAnswered(second)) return { key: leaf.key, rationale };
      const lead =
        first.notApplicable || second.notApplicable
          ? 0
          : round(scoreAnswer(leaf.scale, first) - scoreAnswer(leaf.scale, second));
      const level = lead === 0 ? "Tie" : lead > 0 ? "First" : "Second";
      return { key: leaf.key, level, rationale };
    });
}
