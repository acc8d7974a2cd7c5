import { DurableObject } from "cloudflare:workers";
import { type Admission, PermitQueue, type Ticket } from "./queue.ts";
import { ModelUsage } from "./usage.ts";

/** Holds one profile's limits for every isolate. The calls themselves do not pass through it. */
export class ModelLimiter extends DurableObject {
  readonly #usage = new ModelUsage(this.ctx.storage.sql);
  readonly #queue = new PermitQueue(this.#usage);

  async enter(ticket: Ticket): Promise<Admission> {
    return this.#queue.enter(ticket);
  }

  async renew(id: string): Promise<void> {
    this.#usage.renew(id);
  }

  async leave(id: string, cost: number): Promise<void> {
    this.#queue.leave(id, cost);
  }

  async spentToday(): Promise<number> {
    return this.#usage.spentToday();
  }
}
