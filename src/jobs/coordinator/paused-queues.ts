import type { Postponed } from "../../models/ask.ts";
import type { Pause } from "../../models/retries.ts";

/** A postponed job looks again within this time, and so notices a changed profile. */
const LONGEST_DELAY_MS = 30_000;
const SHORTEST_DELAY_MS = 1000;
/** One job may need a paused model while those around it get by with another. */
const POSTPONED_IN_A_ROW = 3;

interface Hold {
  postponed: Postponed;
  at: number;
  dueAt: number;
  inARow: number;
}

/** Keeps a queue from running through all of its jobs only to postpone each. */
export class PausedQueues {
  readonly #queues = new Map<string, Hold>();

  /** Gives the time at which the job is due again. */
  add(queue: string, postponed: Postponed): number {
    const at = Date.now();
    const delayMs = Math.min(postponed.pause.until - at, LONGEST_DELAY_MS);
    const dueAt = at + Math.max(delayMs, SHORTEST_DELAY_MS);
    const inARow = (this.#queues.get(queue)?.inARow ?? 0) + 1;
    this.#queues.set(queue, { postponed, at, dueAt, inARow });
    return dueAt;
  }

  /** A job that was already running when the queue was held shows nothing by finishing. */
  release(queue: string, jobStartedAt = Infinity): void {
    if (jobStartedAt >= (this.#queues.get(queue)?.at ?? Infinity)) this.#queues.delete(queue);
  }

  /** A held queue sends one job ahead from time to time. */
  narrow(queue: string, room: number): number {
    const hold = this.#queues.get(queue);
    if (!hold || hold.inARow < POSTPONED_IN_A_ROW) return room;
    return Date.now() < hold.dueAt ? 0 : Math.min(room, 1);
  }

  /** Whether the queue's jobs that have not begun may have a model that is not paused. */
  othersMayPass(queue: string): boolean {
    return this.#queues.get(queue)?.postponed.everyModel === false;
  }

  pauseOf(queue: string): Pause | undefined {
    return this.#queues.get(queue)?.postponed.pause;
  }
}
