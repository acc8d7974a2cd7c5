import type { Warning } from "../rubric/result.ts";
import type { Fault } from "./faults.ts";
import type { ModelProfile } from "./profile.ts";
import type { Quirk } from "./quirks.ts";
import type { Candidate } from "./routing.ts";

export interface Prepared {
  url: string;
  body: Record<string, unknown>;
  /** What the body holds that it could be sent without. */
  optional: Quirk[];
  warnings: Warning[];
}

/** One call in its wire format. Retries, fail-over and the journal are the same for all. */
export interface WireCall<Reply> {
  label: string;
  /** An estimate of the prompt's length. */
  promptTokens: number;
  /** The most that the reply may hold. */
  replyTokens: number;
  contextTokens(profile: ModelProfile): number | undefined;
  /** Pure, so that a resumed job can rebuild what was sent. */
  prepare(candidate: Candidate, quirks: Quirk[]): Prepared;
  read(body: unknown, profile: ModelProfile): { reply: Reply } | { fault: Fault };
}

/** Errs low for code and most languages, so that nothing that fits is turned away. */
export function estimateTokens(texts: string[]): number {
  const characters = texts.reduce((sum, text) => sum + text.replace(/\s{2,}/g, " ").length, 0);
  return Math.ceil(characters / 4);
}
