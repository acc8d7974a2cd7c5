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
