import { type SQL, sql } from "drizzle-orm";
import type { Metadata } from "../../../api/common.ts";
import { keyStandIn, STAND_IN_MARK } from "../../../core/stand-ins.ts";
import { db, listed } from "../../connection.ts";
import { readRetention } from "../../erasure/erasures.ts";
import type { ErasedGroup, Erasing } from "../../erasure/holders.ts";
import { onlyKeys } from "./particulars.ts";

// A batch and a run each keep a copy of what their items share. It goes with the last of them.

const GROUPS_PER_STEP = 50;

type Found = { id: string; metadata: string; key: string | null; hasEnded: number };

/** Of the batch `b`: an item is not erased, or is yet to be judged. */
const HAS_ITEMS_LEFT = sql`(
  (b.status = 'Running' AND (b.submitted + b.failed < b.received OR b.retries_done < b.retries_asked))
  OR b.archived_unerased > 0
  OR EXISTS (SELECT 1 FROM evaluations
    WHERE batch_id = b.id AND status <> 'Superseded' AND erased_at IS NULL))`;

const BATCHES_OF_RUN = sql`batches AS b WHERE b.id IN (
  SELECT atom FROM json_tree(r.judgings) WHERE key IN ('batchId', 'baselineBatchId'))`;

/** The next batches or runs that have metadata or a key to erase, each in its erased state. */
async function erasedGroups(store: Erasing, groups: SQL, isSpent: SQL): Promise<ErasedGroup[]> {
  const { safeMetadataKeys } = await readRetention(store);
  const found = await db(store).all<Found>(sql`
    ${groups} AND (
      (hasEnded AND substr(idempotency_key, 1, 1) <> ${STAND_IN_MARK})
      OR EXISTS (SELECT 1 FROM json_each(metadata) AS tag
        WHERE tag.key NOT IN ${listed(safeMetadataKeys)}))
    AND ${isSpent} LIMIT ${GROUPS_PER_STEP}`);
  return found.map(({ id, metadata, key, hasEnded }) => ({
    id,
    metadata: onlyKeys(JSON.parse(metadata) as Metadata, safeMetadataKeys),
    // The key chooses a batch's coordinator, so it stays while more items may come.
    idempotencyKey: key && hasEnded ? keyStandIn(key) : key,
  }));
}

/** `which` is a condition on the batch `b`. It gives no statement once nothing is left. */
export async function eraseBatches(store: Erasing, which: SQL): Promise<SQL[]> {
  const batches = await erasedGroups(
    store,
    sql`SELECT b.id, shared -> 'metadata' AS metadata, idempotency_key AS key,
      b.status <> 'Running' AS hasEnded FROM batches AS b WHERE ${which}`,
    sql`NOT ${HAS_ITEMS_LEFT}`,
  );
  if (batches.length > 0) await store.jobs.forgetBatches(batches);
  return batches.map(
    ({ id, metadata, idempotencyKey }) => sql`
      UPDATE batches SET idempotency_key = ${idempotencyKey},
        shared = json_set(shared, '$.metadata', json(${JSON.stringify(metadata)}))
      WHERE id = ${id}`,
  );
}

/** `which` is a condition on the run `r`. */
export async function eraseRuns(store: Erasing, which: SQL): Promise<SQL[]> {
  const runs = await erasedGroups(
    store,
    sql`SELECT r.id, metadata, idempotency_key AS key, true AS hasEnded FROM runs AS r WHERE ${which}`,
    sql`NOT EXISTS (SELECT 1 FROM ${BATCHES_OF_RUN} AND ${HAS_ITEMS_LEFT})`,
  );
  return runs.map(
    ({ id, metadata, idempotencyKey }) => sql`
      UPDATE runs SET idempotency_key = ${idempotencyKey}, metadata = ${JSON.stringify(metadata)}
      WHERE id = ${id}`,
  );
}
