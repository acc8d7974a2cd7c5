import { LRUCache } from "lru-cache";
import { endpointKey, secretNameOf } from "./endpoint.ts";
import { type Fault, inWords } from "./faults.ts";
import { Pace } from "./pace.ts";
import type { Canary, Pause } from "./retries.ts";
import type { Candidate } from "./routing.ts";

/** A paused model is tried again after half the time that it has been out, within these bounds. */
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
const LONGEST_ASKED_MS = 3_600_000;
/** After this long without an attempt, a pause is forgotten: the model may have recovered. */
const STALE_MS = 600_000;
/** `flakiness` is averaged over about this many calls. */
const CALLS_REMEMBERED = 100;
/** This many calls failing, with none answered, mean an overload, even if a canary gets through. */
const OVERLOAD_CALLS = 5;
/** After this long, the failing calls are as likely to be bad items as an overload. */
const LONGEST_OVERLOAD_MS = 300_000;

/** Keeps pauses across a restart. */
interface PauseStore {
  read(key: string): Pause | undefined;
  write(key: string, pause: Pause | undefined): void;
}

/** What one coordinator knows of one model as a whole, from the background calls made to it. */
export class ModelHealth {
  readonly pace = new Pace();
  /** The one call that is trying the model during a pause. */
  probe: object | undefined;
  readonly #keep: (pause: Pause | undefined) => void;
  #pause: Pause | undefined;
  #pausedAt = 0;
  /** When the newest call that was answered had been sent. */
  #answeredAt = 0;
  #hasAnswered = false;
  #canary: Promise<Fault | undefined> | undefined;
  #attempts = 0;
  #chanceFailures = 0;
  /** The calls that are failing or were given up, since the model last answered one. */
  readonly #failing = new Set<object>();
  #overloadedSince: number | undefined;

  constructor(stored: Pause | undefined, keep: (pause: Pause | undefined) => void) {
    this.#pause = stored;
    this.#keep = keep;
    // A restart is how a mended key or address arrives.
    this.tryAgainNow();
  }

  get pause(): Pause | undefined {
    return this.#pause;
  }

  get hasAnswered(): boolean {
    return this.#hasAnswered;
  }

  /** The share of failed attempts among the calls that were answered in the end. */
  get flakiness(): number {
    return this.#attempts && this.#chanceFailures / this.#attempts;
  }

  get isOverloaded(): boolean {
    return Date.now() - (this.#overloadedSince ?? -Infinity) < LONGEST_OVERLOAD_MS;
  }

  failing(call: object): void {
    if (this.#overloadedSince !== undefined) return;
    if (this.#failing.add(call).size >= OVERLOAD_CALLS) this.#overloadedSince = Date.now();
  }

  /** A postponed call returns as a new one, and must not count twice among the failing. */
  postponed(call: object): void {
    this.#failing.delete(call);
  }

  /** A real call, and not a canary, was answered. */
  served(sentAt: number, failures: number): void {
    this.#failing.clear();
    this.#overloadedSince = undefined;
    this.#answered(sentAt, failures);
  }

  tryAgainNow(): void {
    if (this.#pause && !this.#pause.asked) this.#pause = { ...this.#pause, until: Date.now() };
  }

  /** `failures` counts the failed attempts of the call that was answered. */
  #answered(sentAt: number, failures = 0): void {
    const kept = 1 - 1 / CALLS_REMEMBERED;
    this.#attempts = this.#attempts * kept + failures + 1;
    this.#chanceFailures = this.#chanceFailures * kept + failures;
    this.#hasAnswered = true;
    this.reached(sentAt);
  }

  /** The server responded to a call, even if with a refusal. */
  reached(sentAt: number): void {
    this.#answeredAt = Math.max(this.#answeredAt, sentAt);
    this.pace.answered(sentAt);
    // A slow reply to a call sent before the pause does not show that the model is back.
    if (!this.#pause || sentAt <= this.#pausedAt) return;
    this.#pause = undefined;
    this.probe = undefined;
    this.#keep(undefined);
  }

  /** Gives the fault of a canary, unless the model has answered a call sent since `time`. */
  async faultSince(time: number, canary: Canary): Promise<Fault | undefined> {
    while (this.#answeredAt < time) {
      this.#canary ??= this.#send(canary);
      const fault = await this.#canary;
      if (fault && this.#answeredAt < time) return fault;
    }
    return undefined;
  }

  async #send(canary: Canary): Promise<Fault | undefined> {
    const sentAt = Date.now();
    const fault = await canary().finally(() => {
      this.#canary = undefined;
    });
    if (!fault) this.#answered(sentAt);
    return fault;
  }

  /** Begins a pause, or extends the present one. */
  startPause(model: string, fault: Fault): Pause {
    const now = Date.now();
    const last = this.#pause && now - this.#pause.until < STALE_MS ? this.#pause : undefined;
    const since = last?.since ?? now;
    const askedMs = Math.min(fault.retryAfterMs ?? 0, LONGEST_ASKED_MS);
    const ownMs = Math.max(SHORTEST_PAUSE_MS, Math.min((now - since) / 2, LONGEST_PAUSE_MS));
    const until = Math.round(now + Math.max(askedMs, ownMs));
    if (last && last.until >= until) return last;
    const { code, trouble = "Down" } = fault;
    const message = `${inWords(fault)}.`;
    this.#pause = { model, trouble, code, message, since, until, asked: askedMs >= ownMs };
    this.#pausedAt = now;
    this.#keep(this.#pause);
    return this.#pause;
  }
}

/** The health of every model that a coordinator calls. */
export class HealthByModel {
  readonly #store: PauseStore;
  readonly #models = new LRUCache<string, ModelHealth>({ max: 1000 });

  constructor(store: PauseStore) {
    this.#store = store;
  }

  /** Two profiles of one model may be on different accounts, so the secret's name is in the key. */
  of(candidate: Candidate): ModelHealth {
    const key = `${endpointKey(candidate.profile)} ${secretNameOf(candidate) ?? ""}`;
    const health =
      this.#models.get(key) ??
      new ModelHealth(this.#store.read(key), (pause) => this.#store.write(key, pause));
    this.#models.set(key, health);
    return health;
  }

  tryAgainNow(): void {
    for (const health of this.#models.values()) health.tryAgainNow();
  }
}
