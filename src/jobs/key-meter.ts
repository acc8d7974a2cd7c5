import { DurableObject } from "cloudflare:workers";

const MINUTE_MS = 60_000;

/** One API key's rate limit, for every isolate. A minute's requests may all come at once. */
export class KeyMeter extends DurableObject {
  /** Zero when the request may go ahead, and otherwise the milliseconds until one may. */
  take(perMinute: number): number {
    const now = Date.now();
    // Each request moves this time on by its share of a minute, to at most a minute from now.
    const paidUntil = Math.max(now, this.ctx.storage.kv.get<number>("paidUntil") ?? 0);
    const next = paidUntil + MINUTE_MS / perMinute;
    const wait = Math.round(next - now - MINUTE_MS);
    if (wait > 0) return wait;
    this.ctx.storage.kv.put("paidUntil", next);
    return 0;
  }
}
