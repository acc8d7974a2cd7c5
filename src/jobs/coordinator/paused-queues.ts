import type { Postponed } from "../../models/ask.ts";
import type { Pause } from "../../models/retries.ts";

/** A postponed job is tried again within this time, and so notices a changed profile. */
const LONGEST_DELAY_MS = 30_000;
const SHORTEST_DELAY_MS = 1000;
/** A queue slows down only after this many, since its other jobs may not need the paused model. */
const POSTPONED_IN_A_ROW = 3;

interface PausedState {
  postponed: Postponed;
  at: number;
  dueAt: number;
  inARow: number;
}

/** Keeps a queue from running through all of its jobs only to postpone each. */
export class PausedQueues {
  readonly #queues = new Map<string, PausedState>();

  /** Gives the time at which the job is due again. */
  add(queue: string, postponed: Postponed): number {
    const at = Date.now();
    const delayMs = Math.min(postponed.pause.until - at, LONGEST_DELAY_MS);
    const dueAt = at + Math.max(delayMs, SHORTEST_DELAY_MS);
    const inARow = (this.#queues.get(queue)?.inARow ?? 0) + 1;
    this.#queues.set(queue, { postponed, at, dueAt, inARow });
    return dueAt;
  }

  /** A job that began before the pause does not show, by finishing, that the model is back. */
  resume(queue: string, jobStartedAt = Infinity): void {
    if (jobStartedAt >= (this.#queues.get(queue)?.at ?? Infinity)) this.#queues.delete(queue);
  }

  /** How many jobs may run. A paused queue runs one from time to time, to see if the model is back. */
  limit(queue: string, concurrency: number): number {
    const state = this.#queues.get(queue);
    if (!state || state.inARow < POSTPONED_IN_A_ROW) return concurrency;
    return Date.now() < state.dueAt ? 0 : Math.min(concurrency, 1);
  }

  /** Whether the queue's other jobs may be served by a model that is not paused. */
  mayUseAnotherModel(queue: string): boolean {
    return this.#queues.get(queue)?.postponed.everyModel === false;
  }

  pauseOf(queue: string): Pause | undefined {
    return this.#queues.get(queue)?.postponed.pause;
  }
}
