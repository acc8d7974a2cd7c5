import { applyRetention } from "../../actions/erasure/retention.ts";
import { catchUpStatistics } from "../../store/history/statistics/rollup.ts";
import type { Chore } from "./chore.ts";

export const retainByAge: Chore = (ctx) => applyRetention(ctx).then(() => null);

/** Brings the daily totals up to date, so that the first read after a busy day is quick. */
export const totalStatistics: Chore = (ctx) => catchUpStatistics(ctx).then(() => null);
