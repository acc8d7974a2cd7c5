import { DurableObject } from "cloudflare:workers";
import { SYSTEM } from "../core/caller.ts";
import { now } from "../core/ids.ts";
import { logError } from "../core/log.ts";
import { addDays } from "../core/periods.ts";
import { type Env, openContext } from "./bindings.ts";
import { CHORES } from "./chores/index.ts";

/** Late in the UTC day, so that catching up uses only what live traffic left of a daily cap. */
const HOUR = 23;
const MOST_TRIES = 5;
const RETRY_MS = 60_000;

interface Progress {
  chore: string;
  cursor: string;
  tries: number;
}

function nextStart(): number {
  const today = new Date().setUTCHours(HOUR, 0, 0, 0);
  return today > Date.now() ? today : new Date(addDays(now(), 1)).setUTCHours(HOUR, 0, 0, 0);
}

/** The start of the chore after this one, or of the first. Undefined after the last. */
function after(chore = ""): Progress | undefined {
  const names = Object.keys(CHORES);
  const next = names[names.indexOf(chore) + 1];
  return next === undefined ? undefined : { chore: next, cursor: "", tries: 0 };
}

/** Does the daily chores, a step to an alarm. A cron trigger would not fire on a local server. */
export class Scheduler extends DurableObject<Env> {
  async start(): Promise<void> {
    const { storage } = this.ctx;
    if ((await storage.getAlarm()) === null) await storage.setAlarm(nextStart());
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    const step = storage.kv.get<Progress>("progress") ?? after();
    // Counted first, so that a step which crashes us is passed over in the end.
    storage.kv.put("progress", step && { ...step, tries: step.tries + 1 });
    await storage.setAlarm(Date.now() + RETRY_MS);
    try {
      const next = step && (await this.#take(step));
      if (next) storage.kv.put("progress", next);
      else storage.kv.delete("progress");
      await storage.setAlarm(next ? Date.now() : nextStart());
    } catch (error) {
      logError("chore_failed", error, { chore: step?.chore });
    }
  }

  async #take({ chore, cursor, tries }: Progress): Promise<Progress | undefined> {
    const ctx = openContext(this.env, this.ctx, SYSTEM);
    const next = tries < MOST_TRIES ? await CHORES[chore]?.(ctx, cursor) : null;
    return typeof next === "string" ? { chore, cursor: next, tries: 0 } : after(chore);
  }
}
