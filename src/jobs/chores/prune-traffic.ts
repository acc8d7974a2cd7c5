import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { addDays } from "../../core/periods.ts";
import { pruneRuns } from "../../store/agent-runs.ts";
import { pruneDeliveries } from "../../store/sinks.ts";
import type { Chore } from "./chore.ts";

const ROWS_PER_STEP = 5000;

/** Deletes the records of old sink deliveries, and of runs too old to catch up on. */
export const pruneTraffic: Chore = async (ctx) => {
  const ago = (days: number): string => addDays(now(), -days);
  const more = [
    await pruneDeliveries(ctx, ["Delivered", "Skipped"], ago(LIMITS.deliveryDays), ROWS_PER_STEP),
    await pruneDeliveries(ctx, ["Failed"], ago(LIMITS.failedDeliveryDays), ROWS_PER_STEP),
    await pruneRuns(ctx, ago(LIMITS.catchUpDays), ROWS_PER_STEP),
  ];
  return more.includes(true) ? "more" : null;
};
