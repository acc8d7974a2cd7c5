import { z } from "zod";
import type { ModelProfile } from "./profile.ts";
import type { Exchange } from "./routing.ts";

type Spent = Pick<Exchange, "inputTokens" | "outputTokens" | "cost">;

export interface Usage extends Spent {
  calls: number;
}

/** An absurd count is ignored, since it would overflow the totals. */
const Count = z.int().min(0).max(1e9).optional().catch(undefined);
const Details = z.object({ cached_tokens: Count, reasoning_tokens: Count }).nullish().catch(null);
const Reported = z.object({
  usage: z.object({
    prompt_tokens: Count,
    completion_tokens: Count,
    input_tokens: Count,
    output_tokens: Count,
    total_tokens: Count,
    prompt_tokens_details: Details,
    completion_tokens_details: Details,
    prompt_cache_hit_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
  }),
});
const ReportedOrWrapped = z.union([
  Reported,
  z.object({ result: Reported }).transform(({ result }) => result),
]);

/** `input` includes `cached`, and `output` includes `thinking`. */
interface Counts {
  input: number | undefined;
  cached: number;
  output: number;
  thinking: number;
}

export function countsIn(body: unknown): Counts {
  const usage = ReportedOrWrapped.safeParse(body).data?.usage;
  const prompt = usage?.prompt_tokens ?? usage?.input_tokens;
  const written = usage?.completion_tokens ?? usage?.output_tokens ?? 0;
  const read = usage?.cache_read_input_tokens ?? 0;
  const cached =
    usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? read;
  // Anthropic counts what its cache read and wrote beside the prompt, and proxies differ.
  const inCache = Math.max(cached, read) + (usage?.cache_creation_input_tokens ?? 0);
  const input = prompt !== undefined && inCache > prompt ? prompt + inCache : prompt;
  // Gemini and xAI bill thinking as output, and count it in the total alone.
  const stated = usage?.completion_tokens_details?.reasoning_tokens ?? 0;
  const beside = stated > written ? stated : 0;
  const rest = input === undefined ? 0 : (usage?.total_tokens ?? 0) - input;
  const output = Math.max(written + beside, rest);
  return { input, cached, output, thinking: Math.max(stated, output - written) };
}

export function costOf(
  { inputPrice = 0, outputPrice = 0, cachedInputPrice = inputPrice }: ModelProfile,
  { input = 0, cached = 0, output = 0 }: Partial<Counts>,
): number {
  return ((input - cached) * inputPrice + cached * cachedInputPrice + output * outputPrice) / 1e6;
}

/** What one attempt used. The cost is unknown without a price, or without the provider's count. */
export function spentOn(body: unknown, profile: ModelProfile): Spent {
  const counts = countsIn(body);
  const priced = (profile.inputPrice ?? profile.outputPrice) !== undefined;
  return {
    inputTokens: counts.input ?? 0,
    outputTokens: counts.output,
    cost: priced && counts.input !== undefined ? costOf(profile, counts) : null,
  };
}

export function totalUsage(exchanges: Exchange[]): Usage {
  // A failed attempt that reports no tokens must not make a known cost unknown.
  const billed = exchanges.filter(({ error, inputTokens }) => error === null || inputTokens > 0);
  const known = billed.length > 0 ? billed.every(({ cost }) => cost !== null) : !exchanges.length;
  const sum = (field: keyof Spent): number =>
    exchanges.reduce((total, exchange) => total + (exchange[field] ?? 0), 0);
  return {
    calls: exchanges.length,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cost: known ? sum("cost") : null,
  };
}

/** Runs of one kind of character. They are bounded, so that none can exhaust the matcher's stack. */
const RUN =
  /(\p{sc=Latin}{1,63})|(\d{1,3})|([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー]{1,64})|([\p{L}\p{M}]{1,64})|([!-/:-@[-`{-~])\5{3,63}|[!-/:-@[-`{-~]{1,3}|\S/gu;

const LATIN_LETTERS_PER_TOKEN = 7;
/** Chinese, Japanese and Korean. */
const TOKENS_PER_IDEOGRAPH = 0.65;
const TOKENS_PER_OTHER_LETTER = 0.27;

/**
 * The tokens in some texts, as the thriftiest of today's tokenizers would count them. It errs low
 * in every script, so that a prompt which fits a context is not turned away.
 */
export function estimateTokens(texts: string[]): number {
  let tokens = 0;
  for (const text of texts) {
    for (const [, latin, , ideographs, otherLetters] of text.matchAll(RUN)) {
      if (latin) tokens += Math.max(1, latin.length / LATIN_LETTERS_PER_TOKEN);
      else if (ideographs) tokens += ideographs.length * TOKENS_PER_IDEOGRAPH;
      else if (otherLetters) tokens += Math.max(1, otherLetters.length * TOKENS_PER_OTHER_LETTER);
      else tokens += 1;
    }
  }
  return Math.ceil(tokens);
}
