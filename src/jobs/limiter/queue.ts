import type { PermitRequest } from "../../models/routing.ts";
import type { ModelUsage } from "./usage.ts";

/** One call's request for a permit. Asking again with the same ticket keeps its place. */
export interface Ticket extends PermitRequest {
  id: string;
  since: number;
}

export type Admission = "admitted" | "capReached" | "askAgain";

interface Waiter {
  ticket: Ticket;
  until: number;
  answer(admission: Admission): void;
}

const MINUTE_MS = 60_000;
/** A waiter must ask again this often, so that a request that died drops out of the queue. */
const LONGEST_WAIT_MS = 10_000;
/** Calls that somebody awaits go first, but background work gets a permit after this many. */
const URGENT_IN_A_ROW = 4;
/** How far paced calls may catch up after a pause, which also makes up for late timers. */
const CATCH_UP_MS = 1000;

/** Hands out one model's permits as its limits allow. */
export class PermitQueue {
  readonly #usage: ModelUsage;
  #waiters: Waiter[] = [];
  #urgentInARow = 0;
  #pacedUntil = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(usage: ModelUsage) {
    this.#usage = usage;
  }

  async enter(ticket: Ticket): Promise<Admission> {
    // The answer to an earlier request with this ticket may have been lost.
    if (this.#usage.renew(ticket.id)) return "admitted";
    this.#dismiss("askAgain", (waiter) => waiter.ticket.id === ticket.id);
    return new Promise((answer) => {
      const place = this.#waiters.findLastIndex((waiter) => waiter.ticket.since <= ticket.since);
      const until = Math.min(Date.now() + LONGEST_WAIT_MS, ticket.endsAt ?? Infinity);
      this.#waiters.splice(place + 1, 0, { ticket, answer, until });
      this.#advance();
    });
  }

  leave(id: string, cost: number): void {
    this.#usage.release(id, cost);
    this.#advance();
  }

  #advance(): void {
    if (this.#timer) clearTimeout(this.#timer);
    // Read before `expire`: by a later clock, a permit that it kept could look expired, and admit all.
    const now = Date.now();
    this.#usage.expire();
    const spent = this.#usage.spentToday();
    this.#dismiss("capReached", ({ ticket }) => spent >= (ticket.limits.dailySpendCap ?? Infinity));
    const next = this.#admitAll(spent, now);
    this.#dismiss("askAgain", ({ until }) => until <= now);
    if (this.#waiters.length === 0) return;
    const wake = this.#waiters.reduce((first, { until }) => Math.min(first, until), next);
    this.#timer = setTimeout(() => this.#advance(), Math.ceil(wake - Date.now()));
  }

  /** Admits every waiter that the limits allow, and gives the time at which the next may enter. */
  #admitAll(spent: number, now: number): number {
    for (;;) {
      const order = this.#urgentInARow < URGENT_IN_A_ROW ? [false, true] : [true, false];
      const heads = order
        .flatMap(
          (isBackground) =>
            this.#waiters.find(({ ticket }) => ticket.background === isBackground) ?? [],
        )
        .map(({ ticket }) => ({ ticket, readyAt: this.#readyAt(ticket, spent) }));
      const ready = heads.find(({ readyAt }) => readyAt <= now);
      if (!ready) return Math.min(...heads.map(({ readyAt }) => readyAt));
      this.#admit(ready.ticket);
    }
  }

  #readyAt({ limits, background }: Ticket, spent: number): number {
    const { maxConcurrency = Infinity, dailySpendCap = Infinity, requestsPerMinute } = limits;
    const { calls, reserved, firstExpiry } = this.#usage.held();
    // Calls in flight may use up the cap, so the next one waits to learn what they cost.
    if (calls >= maxConcurrency || spent + reserved >= dailySpendCap)
      return firstExpiry ?? Infinity;
    if (requestsPerMinute === undefined) return 0;
    const windowOpens = (this.#usage.startedAt(requestsPerMinute) ?? -Infinity) + MINUTE_MS;
    return Math.max(windowOpens, background ? this.#pacedUntil : 0);
  }

  #admit(ticket: Ticket): void {
    const { requestsPerMinute } = ticket.limits;
    this.#usage.grant(ticket.id, ticket.mostCost);
    this.#urgentInARow = ticket.background ? 0 : this.#urgentInARow + 1;
    if (requestsPerMinute !== undefined) {
      this.#usage.noteStart(requestsPerMinute);
      // Background calls are spread out, or a batch could use the minute up and keep a caller waiting.
      const from = Math.max(this.#pacedUntil, Date.now() - CATCH_UP_MS);
      if (ticket.background) this.#pacedUntil = from + MINUTE_MS / requestsPerMinute;
    }
    this.#dismiss("admitted", (waiter) => waiter.ticket === ticket);
  }

  #dismiss(admission: Admission, concerns: (waiter: Waiter) => boolean): void {
    this.#waiters = this.#waiters.filter((waiter) => {
      const leaves = concerns(waiter);
      if (leaves) waiter.answer(admission);
      return !leaves;
    });
  }
}
