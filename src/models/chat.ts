import canaryText from "../../prompts/parts/canary.mustache";
import type { ChatReply, ChatRequest } from "./calls.ts";
import { cutOffIn, readChat, textOf } from "./chat-reply.ts";
import { hasImages, prepareChat, type Tuning } from "./chat-request.ts";
import { estimateTokens } from "./tokens.ts";
import type { WireCall } from "./wire.ts";

/** For a call whose reply is not read. OpenAI takes no smaller cap. */
export const FEW_TOKENS = { maxTokens: 16 };

export function chatCall(request: ChatRequest, tuning: Tuning): WireCall<ChatReply> {
  return {
    label: request.label,
    promptTokens: estimateTokens(request.messages.map(({ content }) => textOf(content))),
    hasImages: hasImages(request),
    contextTokens: (profile) => profile.contextTokens,
    prepare: (candidate, quirks) => prepareChat(request, tuning, candidate, quirks),
    read: readChat,
    replyInError: cutOffIn,
    canary: () =>
      chatCall(
        { label: "canary", messages: [{ role: "user", content: canaryText }], ...FEW_TOKENS },
        FEW_TOKENS,
      ),
  };
}
