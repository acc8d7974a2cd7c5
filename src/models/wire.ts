import type { Warning } from "../rubric/result.ts";
import type { Complaint, Fault } from "./faults.ts";
import type { ModelProfile } from "./profile.ts";
import type { Quirk } from "./quirks.ts";
import type { Candidate } from "./routing.ts";

export interface Prepared {
  url: string;
  body: Record<string, unknown>;
  /** The parts of the body that the model may refuse. */
  optional: Quirk[];
  /** The most that the reply may hold. */
  replyTokens: number;
  /** The user set that cap, so it is not to be raised. */
  capIsChosen: boolean;
  /** The model reasons before it answers, and so takes longer. */
  thinks: boolean;
  warnings: Warning[];
}

/** One call in its wire format. Retries, fail-over and the journal are the same for all. */
export interface WireCall<Reply> {
  label: string;
  /** An estimate of the prompt's length. */
  promptTokens: number;
  hasImages: boolean;
  contextTokens(profile: ModelProfile): number | undefined;
  /** Pure, so that a resumed job can rebuild what was sent. */
  prepare(candidate: Candidate, quirks: Quirk[]): Prepared;
  read(body: unknown, profile: ModelProfile, sent: Prepared): { reply: Reply } | { fault: Fault };
  replyInError?(complaint: Complaint, profile: ModelProfile, sent: Prepared): Reply | undefined;
  /** A tiny call with no subject in it, which tells a model that is down from a bad request. */
  canary(): WireCall<unknown>;
}
