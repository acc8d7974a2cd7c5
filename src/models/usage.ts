import { z } from "zod";
import type { Warning } from "../rubric/result.ts";
import type { ModelProfile } from "./profile.ts";
import type { Exchange } from "./routing.ts";

export type Spent = Pick<Exchange, "inputTokens" | "outputTokens" | "cost">;

export interface Usage extends Spent {
  calls: number;
}

/** A count that no call could reach is no count, and would overflow the totals. */
const Count = z.int().min(0).max(1e9).optional().catch(undefined);
const Reported = z.object({
  usage: z.object({
    prompt_tokens: Count,
    completion_tokens: Count,
    input_tokens: Count,
    output_tokens: Count,
  }),
});
const ReportedOrWrapped = z.union([
  Reported,
  z.object({ result: Reported }).transform(({ result }) => result),
]);

export function costOf(profile: ModelProfile, inputTokens: number, outputTokens: number): number {
  const { inputPrice = 0, outputPrice = 0 } = profile;
  return (inputTokens * inputPrice + outputTokens * outputPrice) / 1e6;
}

/** What one attempt used. The cost is unknown without a price, or without the provider's count. */
export function spentOn(body: unknown, profile: ModelProfile): Spent {
  const usage = ReportedOrWrapped.safeParse(body).data?.usage;
  const input = usage?.prompt_tokens ?? usage?.input_tokens;
  const outputTokens = usage?.completion_tokens ?? usage?.output_tokens ?? 0;
  const known = input !== undefined && (profile.inputPrice ?? profile.outputPrice) !== undefined;
  return {
    inputTokens: input ?? 0,
    outputTokens,
    cost: known ? costOf(profile, input, outputTokens) : null,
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

/** The estimate is rough, so only a gap that is large both ways counts. */
const CUT_BELOW_SHARE = 0.6;
const CUT_BY_TOKENS = 1500;

export function truncationWarnings(model: string, sent: number, read: number): Warning[] {
  if (read === 0 || read > sent * CUT_BELOW_SHARE || sent - read < CUT_BY_TOKENS) return [];
  return [
    {
      code: "prompt_truncated",
      message: `"${model}" read ${read} prompt tokens of about ${sent}, so its server probably cut the prompt. Raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH).`,
    },
  ];
}
