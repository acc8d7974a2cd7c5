import { sleep } from "../core/values.ts";
import type { Fault, Trouble } from "./faults.ts";
import type { ModelHealth } from "./health.ts";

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
function backOffMs({ retryAfterMs }: Fault, failures: number): number {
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

/** A call sleeps through a wait up to this long. A longer wait may pause the model. */
const BRIEF_MS = 5000;
/** The most that one call waits by itself, while the model answers others. */
const LONGEST_OWN_WAIT_MS = 60_000;
/** After this many failures, a call checks whether the fault is the model's or its own. */
const DOUBT_AFTER: Record<Trouble, number> = { KeyRefused: 1, Down: 2, RateLimited: 4 };
/** A fault is the call's own once the model has answered this many others between its failures. */
const ANSWERS_AROUND = 2;
const FEWEST_FAILURES = 3;
const MOST_FAILURES = 16;
/** The accepted chance of giving up on a sound call to a flaky model. */
const RISK = 1e-5;

/**
 * How background work retries a model. Trouble that all calls share pauses the model. A call that
 * keeps failing while the model answers others is given up.
 */
export class BackgroundRetries implements Retries {
  readonly #health: ModelHealth;
  readonly #model: string;
  #failures = 0;
  #answersSeen = 0;
  #gaveUp = false;

  constructor(health: ModelHealth, model: string) {
    this.#health = health;
    this.#model = model;
  }

  async beforeAttempt(): Promise<Pause | undefined> {
    const health = this.#health;
    if (!health.pause) await health.pace.turn(() => health.pause !== undefined);
    if (!health.pause || this.#isProbe) return undefined;
    if (health.probe || Date.now() < health.pause.until) return health.pause;
    health.probe = this;
    return undefined;
  }

  afterAnswer(sentAt: number): void {
    this.#health.served(sentAt, this.#failures);
  }

  async afterFault(
    given: Fault,
    sentAt: number,
    canary: Canary,
  ): Promise<"again" | "giveUp" | Pause> {
    const health = this.#health;
    const failedAt = Date.now();
    const fault = this.#seenAsOutage(given);
    const { trouble, retryAfterMs } = fault;
    if (!trouble) {
      health.reached(sentAt);
      return "giveUp";
    }
    this.#failures++;
    if (trouble !== "KeyRefused") health.failing(this);
    const limited = trouble === "RateLimited";
    const isLong = (retryAfterMs ?? 0) > BRIEF_MS;
    const blockedMs = limited ? health.pace.refused(sentAt, isLong ? undefined : retryAfterMs) : 0;
    const isShared = health.isOverloaded || fault.countsTokens || (health.pause && !this.#isProbe);
    if (isLong && isShared) return health.startPause(this.#model, fault);
    if (trouble === "Down" && !health.pause && !isLong)
      await sleep(backOffMs(fault, this.#failures));
    if (health.pause && !this.#isProbe) return health.pause;

    const slow = isLong || failedAt - sentAt > BRIEF_MS;
    const inDoubt = this.#isProbe || slow || this.#failures >= DOUBT_AFTER[trouble];
    if (inDoubt && trouble === "Down" && health.isOverloaded)
      return health.startPause(this.#model, fault);
    if (inDoubt && !fault.countsTokens) {
      const shared = await health.faultSince(failedAt, async () => this.#troubleIn(await canary()));
      if (!shared) return this.#afterOwnFault(trouble, isLong ? (retryAfterMs ?? 0) : 0);
      if (!limited || (shared.retryAfterMs ?? 0) > BRIEF_MS)
        return health.startPause(this.#model, shared);
    }
    const mustPause = this.#isProbe || isLong || blockedMs > BRIEF_MS;
    return mustPause ? health.startPause(this.#model, fault) : "again";
  }

  end(): void {
    if (this.#isProbe) this.#health.probe = undefined;
    if (!this.#gaveUp) this.#health.postponed(this);
  }

  async #afterOwnFault(trouble: Trouble, waitMs: number): Promise<"again" | "giveUp"> {
    this.#gaveUp = this.#isAtFault(
      waitMs > 0 ? FEWEST_FAILURES : DOUBT_AFTER[trouble] + ANSWERS_AROUND - 1,
    );
    if (this.#gaveUp) return "giveUp";
    if (waitMs > 0) await sleep(Math.min(waitMs, LONGEST_OWN_WAIT_MS));
    return "again";
  }

  get #isProbe(): boolean {
    return this.#health.probe === this;
  }

  /** A 404 from a model that has answered before is an outage, and not a wrong name. */
  #seenAsOutage(fault: Fault): Fault {
    const wasThere = this.#health.hasAnswered || this.#health.pause?.trouble === "Down";
    return fault.notFound && wasThere ? { ...fault, trouble: "Down" } : fault;
  }

  #troubleIn(fault: Fault | undefined): Fault | undefined {
    const seen = fault && this.#seenAsOutage(fault);
    return seen?.trouble ? seen : undefined;
  }

  #isAtFault(fewest: number): boolean {
    const byChance = Math.log(RISK) / Math.log(this.#health.flakiness);
    const enough = Math.min(Math.max(FEWEST_FAILURES, fewest, byChance), MOST_FAILURES);
    return ++this.#answersSeen >= ANSWERS_AROUND && this.#failures >= enough;
  }
}
