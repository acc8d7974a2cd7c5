import { AssayError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import type { ChatMessage } from "../models/calls.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { Settings } from "../rubric/settings.ts";
import type { Leaf } from "../rubric/tree.ts";
import { subjectMessage } from "../subject/message.ts";
import { ask, type ChatInput, checksFor, JudgeChat, tokenBudget } from "./ask.ts";
import { requireShowable } from "./attachments.ts";
import type { Evaluator, EvaluatorInput, EvaluatorOutput } from "./contract.ts";
import { combineDraws, drawsOf } from "./draws.ts";
import { allEnded, explained, wholeLeaves, withRuleAnswers } from "./model-leaves.ts";
import { callsForParts, partsAsker } from "./parts/ask-each.ts";
import { type Briefing, briefingFor, promptNames } from "./prompting/compose.ts";
import { userMessage, withExamples } from "./prompting/user-message.ts";
import type { EntryReader } from "./reply/read.ts";

/** The leaves that share a call. */
interface Group {
  label: string;
  leaves: Leaf[];
}

interface Question extends Group {
  turn: ChatInput;
}

export const llm: Evaluator = {
  name: "LLM",
  type: "LLM",
  aliases: ["AIPrompt"],
  description: "A chat model answers each criterion, with a rationale and verified quotes.",

  needs(version, settings) {
    const calls =
      groupsOf(version, settings).length * drawsOf(settings).length +
      callsForParts(version, settings);
    if (calls > LIMITS.callsPerEvaluation) {
      throw new AssayError(400, {
        code: "too_many_calls",
        message: `This would take ${calls} model calls; the limit is ${LIMITS.callsPerEvaluation}.`,
        hint: 'Use fewer samples, a smaller panel, or mode "SinglePass".',
      });
    }
    return calls === 0 ? { calls } : { calls, model: "chat", prompts: promptNames(settings) };
  },

  async evaluate(input) {
    return withRuleAnswers(input, async () => {
      const [questions, askParts] = [questionsFor(input), partsAsker(input)];
      return (await allEnded([askAll(input, questions), askParts()])).flat();
    });
  },
};

/** Every prompt is composed before the first call, so a template that fails costs nothing. */
export function questionsFor(
  input: EvaluatorInput,
  brief = (leaves: Leaf[]): Briefing => briefingFor(input, leaves),
): Question[] {
  const { version, content, settings, nonce } = input;
  const groups = groupsOf(version, settings);
  if (groups.length > 0) requireShowable(content);
  const subject = subjectMessage(content, nonce);
  return groups.map((group) => {
    const { system, ...schemas } = brief(group.leaves);
    const messages: ChatMessage[] = [
      { role: "system", content: system },
      userMessage(withExamples(subject, group.leaves, input), content),
    ];
    return { ...group, turn: { messages, ...schemas } };
  });
}

/** Puts each question to every sample and panel member at once. */
export async function askAll(
  input: EvaluatorInput,
  questions: Question[],
  readEntry?: EntryReader,
): Promise<EvaluatorOutput[]> {
  const { settings, services } = input;
  const checks = checksFor(input);
  // All calls end before any failure is thrown, so that none is missing from the record.
  const settled = await Promise.all(
    questions.map(async ({ label, leaves, turn }) => {
      const maxTokens = tokenBudget(leaves.length);
      const draws = drawsOf(settings).map(({ suffix, ...draw }) => {
        const opening = { ...draw, label: label + suffix, maxTokens };
        return ask(new JudgeChat(services, opening), turn, { ...checks, leaves, readEntry });
      });
      return { leaves, draws: await Promise.allSettled(draws) };
    }),
  );
  return settled.map(({ leaves, draws }) =>
    explained(combineDraws(leaves, draws, settings.aggregate)),
  );
}

function groupsOf(version: Rubric, settings: Settings): Group[] {
  const leaves = wholeLeaves(version);
  if (settings.mode === "PerCriterion") {
    // Encoded, since a key may itself contain "/" and pass for another call's label.
    const labelOf = (leaf: Leaf): string => `judge:${encodeURIComponent(leaf.key.toWellFormed())}`;
    return leaves.map((leaf) => ({ label: labelOf(leaf), leaves: [leaf] }));
  }
  return leaves.length > 0 ? [{ label: "judge", leaves }] : [];
}
