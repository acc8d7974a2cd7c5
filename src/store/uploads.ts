import { and, lt, sql } from "drizzle-orm";
import { LIMITS } from "../core/limits.ts";
import type { BatchRow } from "./batches.ts";
import { db } from "./connection.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
import { batches } from "./tables/batches.ts";

// A batch whose sender has died would wait for the rest of its items for ever. Silence is read
// from a time and changes nothing, so no alarm is needed, and a sender that was only slow goes on.

/** Whether all that came has been judged, and the rest is overdue. */
export function isAbandoned(batch: BatchRow): boolean {
  const { status, received, total, submitted, failed, awaitedUntil, createdAt } = batch;
  const isIdle = submitted + failed >= received && batch.retriesDone >= batch.retriesAsked;
  const due = awaitedUntil
    ? Date.parse(awaitedUntil)
    : Date.parse(createdAt) + LIMITS.uploadSilenceSeconds * 1000;
  return status === "Running" && received < total && isIdle && due < Date.now();
}

/** In SQL, for a row of `batches`: Running, and not abandoned. */
export const IS_LIVE = sql`(status = 'Running' AND (
  received = total OR submitted + failed < received OR retries_done < retries_asked
  OR coalesce(unixepoch(awaited_until),
    unixepoch(created_at) + ${sql.raw(String(LIMITS.uploadSilenceSeconds))}) >= unixepoch()))`;

/** Notes that the sender of these batches is alive, and gives those that still lack items. */
export function awaitMore(
  store: Store,
  ids: string[],
  seconds: number = LIMITS.uploadSilenceSeconds,
): Promise<BatchRow[]> {
  return db(store)
    .update(batches)
    .set({ awaitedUntil: new Date(Date.now() + seconds * 1000).toISOString() })
    .where(and(sql`${batches.id} IN ${listed(ids)}`, lt(batches.received, batches.total)))
    .returning();
}
