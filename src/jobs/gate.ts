import { DurableObject } from "cloudflare:workers";
import { GateBook } from "./gate-book.ts";
import { type Admission, GateQueue, type Ticket } from "./gate-queue.ts";

/** Holds one profile's limits for every isolate. The calls themselves do not pass through it. */
export class ModelGate extends DurableObject {
  readonly #book = new GateBook(this.ctx.storage.sql);
  readonly #queue = new GateQueue(this.#book);

  async enter(ticket: Ticket): Promise<Admission> {
    return this.#queue.enter(ticket);
  }

  async renew(id: string): Promise<void> {
    this.#book.renew(id);
  }

  async leave(id: string, cost: number): Promise<void> {
    this.#queue.leave(id, cost);
  }

  async spentToday(): Promise<number> {
    return this.#book.spentToday();
  }
}
