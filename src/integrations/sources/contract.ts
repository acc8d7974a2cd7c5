import type { DeliveryError, KindOptions } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import type { Scalars } from "../json.ts";
import type { Redact } from "../redaction.ts";

/** A request as it arrived, before anything in it is believed. */
export interface Delivery {
  url: URL;
  headers: Headers;
  body: Uint8Array;
}

/** What names an event. It is read before redaction, which would otherwise mangle ids. */
export interface Identity {
  /** The same on a redelivery. Without an id, the payload's digest is used. */
  id?: string;
  type?: string;
  subjectId?: string;
  /** The platform's ids. They join the metadata, where sinks find what to attach a score to. */
  ids?: Scalars;
  /** Addresses of content that the payload left out. */
  links?: Record<string, string | undefined>;
}

export interface Shaped {
  subject: Record<string, unknown>;
  metadata: Scalars;
  /** Ids that are known only once the subject is chosen. */
  ids?: Scalars;
  /** How a run ended that gave no answer. The subject is then empty. It quotes no content. */
  agentFailure?: string;
  /** Set on a trace that only gives its chat a title, which a session leaves out. */
  isChore?: boolean;
}

/** A payload that is sound, and holds nothing to judge. */
export interface Ignored {
  /** The reason and the next step. It is kept after the payload is gone, so it quotes no content. */
  ignored: string;
}

export type Verification = "valid" | "stale" | "invalid";

export interface SourceKind {
  options: readonly (keyof KindOptions)[];
  required?: readonly (keyof KindOptions)[];
  /** The event types judged unless the source lists its own. Without it, all are. */
  events?: readonly string[];
  /** Absent where the sender uses an Assay key. */
  verify?(delivery: Delivery, secret: string, options: KindOptions): Promise<Verification>;
  /** Why this text cannot be a secret of this kind. */
  checkSecret?(secret: string): string | undefined;
  /** For platforms that send several events at once. */
  split?(payload: unknown): unknown[];
  identify(payload: unknown, headers: Headers, options: KindOptions): Identity;
  /** Fetches what the payload only points to, and returns the payload with it. */
  complete?(payload: unknown, identity: Identity, options: KindOptions): Promise<unknown>;
  /** For payloads of which only a part is the sender's content. */
  redact?(payload: unknown, redact: Redact): unknown;
  /** Throws `unshapeable` when there should be a subject, and says why where there need not. */
  shape(payload: unknown, options: KindOptions): Shaped | Ignored;
}

export const AGENT_FAILED = "agent_failed";

/** The agent's own failure, which is counted apart from Assay's and the judge's. */
export function agentFailed(message: string): DeliveryError {
  const hint = "It gets no score. The delivery's payload shows what happened.";
  return { code: AGENT_FAILED, message, hint };
}

export function unshapeable(message: string, hint: string): AssayError {
  return new AssayError(400, { code: "payload_not_shaped", message, hint });
}
