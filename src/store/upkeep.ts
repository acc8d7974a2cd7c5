// The scheduler's turns at erasing and archiving. Turns must not overlap: they rewrite R2 objects.

import { sql } from "drizzle-orm";
import { readValue } from "./connection.ts";
import { dueErasure, restartReopened } from "./erasure/erasures.ts";
import type { Erasing } from "./erasure/holders.ts";
import { sweepCalls, sweepPayloads } from "./erasure/sweep.ts";
import { moveSome } from "./history/archive/move.ts";
import { RELEASE_IS_HELD, releaseSomeRecalled } from "./history/archive/recalled.ts";
import { sweepSegment, writeChangesBack } from "./history/archive/rewrite.ts";
import { makeRoom } from "./history/archive/room.ts";
import { hasArchive } from "./history/archive/segments.ts";
import { advance } from "./history/erasure/walk.ts";
import type { Store } from "./store.ts";

/** A step makes about 100 calls to D1 and R2 at most, so a turn fits an invocation. */
const STEPS_PER_TURN = 8;

/** When anything is next due. Nothing is while an import runs, as its objects come last. */
function nextDue(store: Store): Promise<number | null> {
  const earliest = sql`
    SELECT min(value) AS due FROM json_each(json_array(
      (SELECT min(due_at) FROM erasures WHERE due_at IS NOT NULL),
      (SELECT min(due_at) FROM discarded_payloads),
      (SELECT held_until FROM archive_progress WHERE move_before IS NOT NULL),
      (SELECT min(needed_until) FROM archive_segments WHERE needed_until IS NOT NULL AND NOT ${RELEASE_IS_HELD}),
      (SELECT 0 WHERE EXISTS (SELECT 1 FROM erasures WHERE reopened)
        OR EXISTS (SELECT 1 FROM discarded_calls) OR EXISTS (SELECT 1 FROM discarded_segments)
        OR EXISTS (SELECT 1 FROM archive_changes))
    )) WHERE (SELECT importing FROM installation) IS NULL`;
  return readValue(store, earliest);
}

/**
 * Says whether there was a step to take. Segments are rewritten first, since their index says which
 * payloads are still needed. R2 is swept before each step of an erasure, so nothing of the erasure
 * is still queued when it ends.
 */
async function takeStep(store: Erasing): Promise<boolean> {
  const ofArchive = (await hasArchive(store))
    ? [sweepSegment, writeChangesBack, releaseSomeRecalled]
    : [];
  for (const step of [...ofArchive, sweepCalls, sweepPayloads]) {
    if (await step(store)) return true;
  }
  const erasure = await dueErasure(store);
  if (!erasure) return moveSome(store);
  await advance(store, erasure);
  return true;
}

/** Does a bounded share of whatever is due, and says when more will be. */
export async function takeTurn(store: Erasing, databaseLimit: number): Promise<number | null> {
  await makeRoom(store, databaseLimit);
  const due = await nextDue(store);
  if (due === null || due > Date.now()) return due;
  await restartReopened(store);
  for (let step = 0; step < STEPS_PER_TURN && (await takeStep(store)); step++);
  return nextDue(store);
}
