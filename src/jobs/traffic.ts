import type { SourceInbox, Traffic } from "../engine/traffic.ts";
import type { Env } from "./bindings.ts";
import type { Courier } from "./courier.ts";
import type { Scheduler } from "./scheduler.ts";

let choresScheduled = false;

/** An inbox for each source, a courier for each sink, and one scheduler. */
export function durableTraffic({ INBOX, COURIER, SCHEDULER }: Env): Traffic {
  return {
    inbox: (sourceId) => INBOX.getByName(sourceId) as unknown as SourceInbox,
    wakeCourier: (sinkId) => (COURIER.getByName(sinkId) as unknown as Courier).wake(sinkId),
    async scheduleChores() {
      if (!choresScheduled) await (SCHEDULER.getByName("daily") as unknown as Scheduler).start();
      choresScheduled = true;
    },
  };
}
