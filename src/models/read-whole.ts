// Some servers silently cut a prompt that is too long, and the reply looks like any other.
import { LRUCache } from "lru-cache";
import { JudgeFailure } from "../core/errors.ts";
import type { ChatMessage, ChatRequest } from "./calls.ts";
import { endpointKey } from "./endpoint.ts";
import type { ModelProfile } from "./profile.ts";

/** A prompt's tokens, as estimated here and as the provider counted them. */
interface PromptTokens {
  estimated: number;
  counted: number;
}

/** No server has a context this short, so a lower count cannot be that of a cut prompt. */
const LEAST_CONTEXT = 256;
/** For a shorter prompt, the estimate is too rough to doubt the count by. */
const SHORTEST_DOUBTED = 1500;
const DOUBTED_BELOW_SHARE = 0.8;
const SURELY_CUT_SHARE = 0.6;
/** A cut prompt is as long as the context, or as half of it, give or take a few tokens. */
const SLACK = { under: 8, over: 4 };
/** A real count is at most this many times the estimate. A higher one is not the prompt's. */
const WORST_UNDERESTIMATE = 4;
/** At least 64 tokens in any tokenizer, and meaningless to a model. */
const PADDING = `${Array.from({ length: 64 }, (_, index) => index).join(" ")}\n`;
const GROWTH = { least: 16, most: PADDING.length + 8 };

/** The longest prompt that each model was shown to read whole. It expires, as contexts change. */
const longestWhole = new LRUCache<string, PromptTokens>({ max: 1000, ttl: 600_000 });

const shareOf = ({ counted, estimated }: PromptTokens): number => counted / estimated;

/** Whether the provider's count suggests a cut prompt. Only `requireWhole` can settle it. */
export function mayBeCut(
  profile: ModelProfile,
  reading: PromptTokens,
  replyTokens: number,
): boolean {
  const { counted, estimated } = reading;
  const share = shareOf(reading);
  if (counted < LEAST_CONTEXT || share > WORST_UNDERESTIMATE) return false;
  const isNear = (tokens: number, size: number): boolean =>
    size > 0 && tokens >= size - SLACK.under && tokens <= size + SLACK.over;
  const isMultipleOf = (size: number): boolean =>
    isNear(counted, Math.round(counted / size) * size);
  // Some servers keep room in the context for the reply.
  const withReply = counted + replyTokens;
  const fillsContext = [counted, withReply].some((tokens) =>
    isNear(tokens, profile.contextTokens ?? 0),
  );
  if (fillsContext || isMultipleOf(1024) || (counted > 1500 && isMultipleOf(1000))) return true;
  if (isNear(withReply, 2 ** Math.round(Math.log2(withReply)))) return true;
  if (share < 0.9 && isMultipleOf(512)) return true;
  if (estimated < SHORTEST_DOUBTED || share >= DOUBTED_BELOW_SHARE) return false;
  const known = longestWhole.get(endpointKey(profile));
  return !known || estimated > known.estimated || share < shareOf(known) * 0.9;
}

/** The same prompt, a little longer. Its count rises only if the model reads all of it. */
export function padded(request: ChatRequest): ChatRequest {
  const first = request.messages.findIndex(({ role }) => role === "user");
  const messages = request.messages.map((message, index): ChatMessage => {
    if (index !== first || message.role !== "user") return message;
    const { content } = message;
    const padding = { type: "text", text: PADDING } as const;
    return {
      ...message,
      content: Array.isArray(content) ? [padding, ...content] : PADDING + content,
    };
  });
  return { ...request, label: `${request.label}/read-whole`, messages };
}

/** Throws unless the padded prompt's count shows that the first was read whole. */
export function requireWhole(
  profile: ModelProfile,
  reading: PromptTokens,
  paddedCount: number,
): void {
  const { counted, estimated } = reading;
  if (paddedCount === 0 && shareOf(reading) > SURELY_CUT_SHARE) return;
  // Growth beyond the padding means that the first prompt was cut to leave room for its reply.
  const growth = paddedCount - counted;
  if (growth === Infinity || (growth >= GROWTH.least && growth <= GROWTH.most)) {
    const key = endpointKey(profile);
    if (estimated > (longestWhole.get(key)?.estimated ?? 0)) longestWhole.set(key, reading);
    return;
  }
  throw new JudgeFailure(
    "prompt_truncated",
    `"${profile.id}" could not judge: its server cut the prompt. It read ${counted} tokens${estimated > counted ? ` of about ${estimated}` : ""}. Raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH), or shorten the subject.`,
  );
}
