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

/** The chat requests that judging would open with, found by running the evaluator itself. */
export async function rehearse(
  ctx: Context,
  { plan, version }: Planned,
  subject: { type: string; id: string; content: Content },
  { evaluator = findEvaluator(plan.evaluator.name), ...otherwise }: Partial<Question> = {},
): Promise<ChatRequest[]> {
  const { content, type, id } = subject;
  const requests: ChatRequest[] = [];
  const chat = async ({ withLogprobs, ...request }: ChatRequest): Promise<never> => {
    // A server is taken to give logprobs until it has shown otherwise.
    const { messages, replySchema, maxTokens } = withLogprobs ?? request;
    requests.push({ ...request, messages, replySchema, maxTokens });
    throw NO_ANSWER;
  };
  try {
    await evaluator?.evaluate({
      version: fill(version.body, content.criteria),
      content,
      subject: { type, id },
      settings: plan.evaluator.settings,
      ...otherwise,
      nonce: freshNonce(content),
      rehearsal: true,
      services: { chat, prompts: await loadPrompts(ctx, plan.prompts) },
    });
  } catch (error) {
    if (error !== NO_ANSWER) throw error;
  }
  return requests;
}
