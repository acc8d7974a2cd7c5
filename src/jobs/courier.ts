import { DurableObject } from "cloudflare:workers";
import { checkAlert } from "../actions/sinks/alert.ts";
import { deliver } from "../actions/sinks/deliver.ts";
import { SYSTEM } from "../core/caller.ts";
import { logError } from "../core/log.ts";
import { dueDeliveries } from "../store/sinks.ts";
import { type Env, openContext } from "./bindings.ts";

const ROUND_SIZE = 20;
const SHORTEST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 3000;
/** A courier is woken before its sink is stored or enabled, and stops if that takes longer. */
const SINK_AWAITED_MS = 60_000;

/** A stored format. */
interface Orders {
  sinkId: string;
  wokenAt: number;
}

/**
 * Sends one sink's deliveries, so a dead sink holds up only itself. It polls D1 for them, which
 * keeps sinks off the path of a verdict and leaves no notification for a crash to lose. Each round
 * also checks the sink's alert, which therefore clears even when traffic has stopped.
 */
export class Courier extends DurableObject<Env> {
  #pauseMs = LONGEST_PAUSE_MS;

  async wake(sinkId: string): Promise<void> {
    this.ctx.storage.kv.put<Orders>("orders", { sinkId, wokenAt: Date.now() });
    this.#pauseMs = SHORTEST_PAUSE_MS;
    await this.ctx.storage.setAlarm(Date.now() + SHORTEST_PAUSE_MS);
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    const orders = (): Orders | undefined => storage.kv.get("orders");
    this.#pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(SHORTEST_PAUSE_MS, this.#pauseMs * 2));
    try {
      const ctx = openContext(this.env, this.ctx, SYSTEM);
      const { sink, due } = await dueDeliveries(ctx, orders()?.sinkId ?? "", ROUND_SIZE);
      if (!sink?.enabled && Date.now() > (orders()?.wokenAt ?? 0) + SINK_AWAITED_MS) {
        return await storage.deleteAll();
      }
      if (sink?.enabled) {
        if (await checkAlert(ctx, sink)) this.#pauseMs = 0;
        if (due.length > 0 && (await deliver(ctx, sink, due))) this.#pauseMs = 0;
      }
    } catch (error) {
      logError("courier_failed", error);
    }
    await storage.setAlarm(Date.now() + this.#pauseMs);
  }
}
