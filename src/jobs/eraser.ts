import { DurableObject } from "cloudflare:workers";
import pLimit from "p-limit";
import { takeTurn } from "../actions/erasure/work.ts";
import { SYSTEM } from "../core/caller.ts";
import { logError } from "../core/log.ts";
import { type Env, openContext } from "./bindings.ts";

const RETRY_MS = 10_000;

/**
 * The one object that erases, so that no two rewrite the same R2 object at once. Its work is
 * recorded in D1, and each alarm is a new invocation with limits of its own.
 */
export class Eraser extends DurableObject<Env> {
  readonly #oneAtATime = pLimit(1);

  work(): Promise<number | null> {
    return this.#oneAtATime(async () => {
      // Set first, so that a turn which fails or is cut off is followed by another.
      await this.ctx.storage.setAlarm(Date.now() + RETRY_MS);
      const due = await takeTurn(openContext(this.env, this.ctx, SYSTEM));
      if (due === null) await this.ctx.storage.deleteAlarm();
      else await this.ctx.storage.setAlarm(Math.max(due, Date.now() + 1));
      return due;
    });
  }

  override async alarm(): Promise<void> {
    await this.work().catch((error) => logError("erasing_failed", error));
  }
}
