import { sleep } from "../core/values.ts";
import type { Fault, Trouble } from "./faults.ts";

const ATTEMPTS = 3;
const FIRST_BACK_OFF_MS = 400;
const LONGEST_BACK_OFF_MS = 2000;
/** The most that a caller is kept waiting between the attempts at one model. */
const MOST_WAITING_MS = 10_000;

/** Background work on a model has stopped. A stored format. */
export interface Pause {
  model: string;
  trouble: Trouble;
  /** The error code of an evaluation that stops waiting. */
  code: string;
  message: string;
  since: number;
  /** When the model is next tried. */
  until: number;
  /** Whether the provider named that time, as with Retry-After. */
  asked: boolean;
}

/** Sends a tiny test call. Gives its fault, or undefined if the model answered. */
export type Canary = () => Promise<Fault | undefined>;

/** How hard one call tries one model. */
export interface Retries {
  /** Waits until an attempt may be made. A pause means that none may. */
  beforeAttempt(): Promise<Pause | undefined>;
  afterAnswer(sentAt: number): void;
  afterFault(fault: Fault, sentAt: number, canary: Canary): Promise<"again" | "giveUp" | Pause>;
  end(): void;
}

/** Jitter keeps a batch's calls from all coming back at once. */
export function backOffMs({ retryAfterMs }: Fault, failures: number): number {
  const longest = Math.min(FIRST_BACK_OFF_MS * 2 ** (failures - 1), LONGEST_BACK_OFF_MS);
  return retryAfterMs ?? longest * (0.5 + Math.random() / 2);
}

/** For a caller who is waiting: a few quick attempts, and then an answer. */
export function foregroundRetries(endsAt = Infinity): Retries {
  let failures = 0;
  let waitedMs = 0;
  return {
    beforeAttempt: async () => undefined,
    afterAnswer() {},
    async afterFault(fault) {
      if (fault.trouble !== "Down" && fault.trouble !== "RateLimited") return "giveUp";
      const waitMs = backOffMs(fault, ++failures);
      waitedMs += waitMs;
      if (failures === ATTEMPTS || waitedMs > MOST_WAITING_MS || Date.now() + waitMs > endsAt) {
        return "giveUp";
      }
      await sleep(waitMs);
      return "again";
    },
    end() {},
  };
}
