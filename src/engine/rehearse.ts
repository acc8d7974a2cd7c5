import { JudgeFailure } from "../core/errors.ts";
import { findEvaluator } from "../evaluators/registry.ts";
import type { ChatRequest } from "../models/calls.ts";
import { fill } from "../rubric/checklist.ts";
import type { Content } from "../subject/content.ts";
import { freshNonce } from "../subject/message.ts";
import type { Question } from "./cascade.ts";
import type { Context } from "./context.ts";
import type { Planned } from "./plan.ts";
import { loadPrompts } from "./prompts.ts";

const NO_ANSWER = new JudgeFailure("rehearsal", "No model is called in a rehearsal.");

/** How the plan's own judge is asked about a subject. Undefined if its evaluator is gone. */
export function usualQuestion({ plan, version }: Planned, content: Content): Question | undefined {
  const { name, settings } = plan.evaluator;
  const evaluator = findEvaluator(name);
  return evaluator && { evaluator, version: fill(version.body, content.criteria), settings };
}

/** The chat requests that judging would open with, found by running the evaluator itself. */
export async function rehearse(
  ctx: Context,
  planned: Planned,
  subject: { type: string; id: string; content: Content },
  question?: Question,
  nonce = freshNonce(subject.content),
): Promise<ChatRequest[]> {
  const { content, type, id } = subject;
  const asked = question ?? usualQuestion(planned, content);
  if (!asked) return [];
  const { evaluator, ...about } = asked;
  const requests: ChatRequest[] = [];
  const chat = async ({ withLogprobs, ...request }: ChatRequest): Promise<never> => {
    // A server is taken to give logprobs until it has shown otherwise.
    const { messages, replySchema, maxTokens } = withLogprobs ?? request;
    requests.push({ ...request, messages, replySchema, maxTokens });
    throw NO_ANSWER;
  };
  try {
    await evaluator.evaluate({
      ...about,
      content,
      subject: { type, id },
      nonce,
      rehearsal: true,
      services: { chat, prompts: await loadPrompts(ctx, planned.plan.prompts) },
    });
  } catch (error) {
    if (error !== NO_ANSWER) throw error;
  }
  return requests;
}
