import { now } from "../../core/ids.ts";
import { logError } from "../../core/log.ts";
import { addDays } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { announceDrift } from "./announce-drift.ts";
import { catchUpOnRuns } from "./catch-up-on-runs.ts";
import type { Chore } from "./chore.ts";
import { retainByAge, totalStatistics } from "./keep-data.ts";
import { pruneTraffic } from "./prune-traffic.ts";

/** Done each day, in this order. The names are stored while a day's work is under way. */
export const CHORES: Record<string, Chore> = {
  catchUpOnRuns,
  announceDrift,
  pruneTraffic,
  retainByAge,
  totalStatistics,
};

/** Late in the UTC day, so that catching up uses only what live traffic left of a daily cap. */
const HOUR = 23;
const MOST_TRIES = 5;
const RETRY_MS = 60_000;

/** How far the day's chores have come. A stored format. */
interface Progress {
  chore: string;
  cursor: string;
  tries: number;
}

export function nextChoreDay(): number {
  const today = new Date().setUTCHours(HOUR, 0, 0, 0);
  return today > Date.now() ? today : new Date(addDays(now(), 1)).setUTCHours(HOUR, 0, 0, 0);
}

/** Takes one step of the day's chores, and gives the time at which the next step is due. */
export async function takeChoreStep(ctx: Context, kv: SyncKvStorage): Promise<number> {
  const names = Object.keys(CHORES);
  const { chore = names[0] ?? "", cursor = "", tries = 0 } = kv.get<Progress>("progress") ?? {};
  // Counted first, so that a step which crashes the object is passed over in the end.
  kv.put<Progress>("progress", { chore, cursor, tries: tries + 1 });
  try {
    const nextCursor = tries < MOST_TRIES ? await CHORES[chore]?.(ctx, cursor) : null;
    const nextChore = typeof nextCursor === "string" ? chore : names[names.indexOf(chore) + 1];
    if (nextChore === undefined) {
      kv.delete("progress");
      return nextChoreDay();
    }
    kv.put<Progress>("progress", { chore: nextChore, cursor: nextCursor ?? "", tries: 0 });
    return Date.now();
  } catch (error) {
    logError("chore_failed", error, { chore });
    return Date.now() + RETRY_MS;
  }
}
