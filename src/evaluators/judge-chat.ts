import { JudgeFailure } from "../core/errors.ts";
import type { ChatMessage, ChatReply, ChatRequest, ModelServices } from "../models/calls.ts";

/** Room for each criterion's entry. A model that is known to reason is given more when it is called. */
export function tokenBudget(leafCount: number): number {
  return Math.min(2000 + 250 * leafCount, 16_000);
}

/** A reply that asked for tools, as the turn to send back. */
export function toolRequest({ text, toolCalls, sendBack }: ChatReply): ChatMessage {
  return {
    ...sendBack,
    role: "assistant",
    content: text || null,
    tool_calls: toolCalls.map(({ id, sendBack: own, ...call }) => ({
      ...own,
      id,
      type: "function",
      function: call,
    })),
  };
}

const RETRY_FACTOR = 3;

type Opening = Pick<ChatRequest, "label" | "model" | "temperature" | "maxTokens">;
export type ChatInput = Pick<
  ChatRequest,
  "messages" | "replySchema" | "tightReplySchema" | "tools"
>;

/** The model calls behind one opinion. They share a model, a label and one retry for length. */
export class JudgeChat {
  private readonly services: ModelServices;
  private readonly opening: Opening;
  private retried = false;

  constructor(services: ModelServices, opening: Opening) {
    this.services = services;
    this.opening = opening;
  }

  /** Gives a reply that was not cut off. `step` makes this call's label unique. */
  async send(turn: ChatInput, step?: string): Promise<ChatReply> {
    const label = step ? `${this.opening.label}/${step}` : this.opening.label;
    let reply = await this.call(turn, label);
    if (reply.truncated && !reply.budget?.chosen && !this.retried) {
      this.retried = true;
      reply = await this.call(turn, `${label}/longer`);
    }
    if (!reply.truncated) return reply;
    throw new JudgeFailure(
      "reply_truncated",
      `The judge's reply was cut off at ${reply.budget?.tokens ?? this.maxTokens} tokens. ` +
        'Raise settings.maxTokens, or try mode "PerCriterion" or a model that reasons less.',
    );
  }

  private get maxTokens(): number {
    return this.opening.maxTokens * (this.retried ? RETRY_FACTOR : 1);
  }

  private call(turn: ChatInput, label: string): Promise<ChatReply> {
    // The cut-off reply may have been a loop, which temperature 0 would only repeat.
    const temperature = this.retried ? undefined : this.opening.temperature;
    const { maxTokens } = this;
    return this.services.chat({ ...this.opening, ...turn, label, maxTokens, temperature });
  }
}
