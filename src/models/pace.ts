import pLimit from "p-limit";
import { sleep } from "../core/values.ts";

/** In calls a second. Above FASTEST, calls are no longer paced. */
const SLOWEST = 1 / 20;
const FASTEST = 1000;
/** After a refusal that reveals nothing of the limit, the pace is at least half of this. */
const FIRST_GUESS = 4;
const SHARE_OF_LAST = 0.8;
const SHARE_OF_MEASURED = 0.9;
/** Each answer in a row speeds up the pace by this much more, so a lifted limit is soon outrun. */
const GROWTH = 0.002;
const SHORTEST_HOLD_MS = 500;
/** Timers fire late, so a fast pace may catch up by this much. */
const CATCH_UP_MS = 20;

/**
 * Spaces out the calls to a model that has answered 429. It finds an unstated rate limit by slowing
 * down at each refusal and speeding up between refusals.
 */
export class Pace {
  readonly #queue = pLimit(1);
  #perSecond = Infinity;
  #beforeRefusal = Infinity;
  #nextAt = 0;
  #answersInARow = 0;
  #refusedAt = -Infinity;
  #sentSinceRefusal = 0;
  #blockedSince: number | undefined;
  /** When each call of the last second was sent, less one for each refusal. */
  readonly #recent: number[] = [];

  /** Settles when a call may be sent, or once `isCalledOff`. */
  async turn(isCalledOff: () => boolean): Promise<void> {
    await this.#queue(async () => {
      while (!isCalledOff() && Date.now() < this.#nextAt) {
        // Rounded up, since a timer drops any fraction and would fire early.
        await sleep(Math.min(Math.ceil(this.#nextAt - Date.now()), 1000));
      }
      if (isCalledOff()) return;
      this.#nextAt = Math.max(this.#nextAt, Date.now() - CATCH_UP_MS) + 1000 / this.#perSecond;
      this.#sentSinceRefusal++;
      this.#lastSecond().push(Date.now());
    });
  }

  answered(sentAt: number): void {
    if (sentAt <= this.#refusedAt) return;
    this.#blockedSince = undefined;
    // With jitter, so that the refusals in a long queue do not keep falling on the same call.
    this.#perSecond *= 1 + GROWTH * ++this.#answersInARow * (0.5 + Math.random());
    if (this.#perSecond > FASTEST) this.#perSecond = Infinity;
  }

  /** Slows down. Gives how long the model will have refused calls by the time of the next one. */
  refused(sentAt: number, retryAfterMs: number | undefined): number {
    const now = Date.now();
    // Refusals of calls sent before the last slow-down do not count as new ones.
    if (sentAt > this.#refusedAt) {
      if (this.#sentSinceRefusal > 1 || this.#blockedSince === undefined) {
        this.#beforeRefusal = this.#perSecond;
        this.#blockedSince = now;
      }
      this.#refusedAt = now;
      this.#sentSinceRefusal = 0;
      this.#answersInARow = 0;
    }
    const taken = this.#lastSecond();
    taken.pop();
    const last = this.#beforeRefusal;
    const measured = Math.min(SHARE_OF_MEASURED * taken.length, SHARE_OF_LAST * last);
    this.#perSecond = Math.max(measured, Math.min(last, FIRST_GUESS) / 2, SLOWEST);
    const blockedMs = now - (this.#blockedSince ?? now);
    const holdMs = Math.max(retryAfterMs ?? SHORTEST_HOLD_MS, blockedMs / 2);
    this.#nextAt = Math.max(this.#nextAt, now + holdMs);
    return blockedMs + holdMs;
  }

  #lastSecond(): number[] {
    const first = this.#recent.findIndex((sentAt) => sentAt > Date.now() - 1000);
    this.#recent.splice(0, first < 0 ? Infinity : first);
    return this.#recent;
  }
}
