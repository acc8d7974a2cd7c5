import { applyRetention } from "../../actions/erasure/retention.ts";
import { catchUpStatistics } from "../../store/history/statistics/rollup.ts";
import type { Chore } from "./chore.ts";

export const retainByAge: Chore = (ctx) => applyRetention(ctx).then(() => null);

/** So that the first read after a busy day does not have to. */
export const totalStatistics: Chore = (ctx) => catchUpStatistics(ctx).then(() => null);
