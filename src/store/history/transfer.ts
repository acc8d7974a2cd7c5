import { type SQL, sql } from "drizzle-orm";
import { now } from "../../core/ids.ts";
import { listed } from "../connection.ts";
import type { Store } from "../store.ts";
import { findSegments, SEGMENTS_PREFIX, unpackSegment } from "./archive/segments.ts";
import { entriesOf, indexOf } from "./archive/terms.ts";
import { idOfTime } from "./statistics/population.ts";

// What an export and an import must do about evaluations and the archive, besides copying rows.

const HOLD_MS = 600_000;

export const PENDING_COUNT = sql`(SELECT count(*) FROM evaluations
  WHERE status <> 'Submitted' AND status = 'Pending')`;

/** A row that moved while an export read would be in neither place, so each page holds moves back. */
export function holdMoves(): SQL {
  return sql`UPDATE archive_progress SET held_until = ${Date.now() + HOLD_MS}
    WHERE held_until < ${Date.now() + HOLD_MS / 2}`;
}

export const ALLOW_MOVES = sql`UPDATE archive_progress SET held_until = 0`;

/** Until the import ends, the totals take every row for one that the archive's share allows for. */
export const BEGIN_IMPORT = [
  sql`DELETE FROM stats_days`,
  sql`UPDATE stats_progress SET seq = 0, seen = ${Number.MAX_SAFE_INTEGER}`,
];

/** The index does not travel. It is filled from each segment that arrives, after the table of them. */
export async function indexIfSegment(store: Store, key: string, bytes: Uint8Array): Promise<void> {
  if (!key.startsWith(SEGMENTS_PREFIX)) return;
  const day = Date.parse(key.split("/")[1] ?? "") / 1000;
  const ofDay = sql`last_id >= ${idOfTime(`${day}`)} AND last_id < ${idOfTime(`${day} + 86400`)}`;
  const [segment] = Number.isNaN(day)
    ? []
    : await findSegments(store, sql`${ofDay} AND key = ${key}`);
  if (segment)
    await indexOf(store, segment.seq).add(segment.seq, entriesOf(await unpackSegment(bytes)));
}

const LEFT_BEHIND = {
  code: "left_behind",
  message: "This was still pending when its installation was exported. Send it again.",
};

/** Jobs live in coordinators, and do not travel. A batch is counted again from what did. */
export function endUnfinished(batchIds: string[]): SQL[] {
  return [
    sql`UPDATE evaluations
      SET status = 'Failed', error = ${JSON.stringify(LEFT_BEHIND)}, finished_at = ${now()}
      WHERE status <> 'Submitted' AND status = 'Pending'`,
    // One that is running again, for a retry, may have archived items, and keeps its counts.
    sql`UPDATE batches SET (submitted, failed) = (
        SELECT count(*) FILTER (WHERE e.status <> 'Failed'), count(*) FILTER (WHERE e.status = 'Failed')
        FROM evaluations AS e WHERE e.batch_id = batches.id AND e.status <> 'Superseded')
      WHERE id IN ${listed(batchIds)} AND archived_unerased = 0`,
    sql`UPDATE batches SET cancelled = 1 WHERE status = 'Running'`,
  ];
}

const LAST_SEQ = sql`max((SELECT coalesce(max(seq), 0) FROM evaluations),
  (SELECT coalesce(max(last_seq), 0) FROM archive_segments))`;

/** Recalled rows came and went during the export, so they are dropped, to be recalled as they are needed. */
export const END_IMPORT = [
  sql`DELETE FROM evaluations WHERE segment IS NOT NULL AND +id NOT IN (SELECT id FROM archive_changes)`,
  sql`DELETE FROM stats_days WHERE NOT archived`,
  sql`DELETE FROM stats_changes`,
  sql`UPDATE stats_progress SET seq = 0, seen = ${LAST_SEQ}`,
  sql`UPDATE archive_progress SET segments_made = max(
    (SELECT coalesce(max(seq), 0) FROM archive_segments),
    (SELECT coalesce(max(segment), 0) FROM discarded_segments))`,
  // No new evaluation may take the seq of an archived one.
  sql`DELETE FROM sqlite_sequence WHERE name = 'evaluations'`,
  sql`INSERT INTO sqlite_sequence (name, seq) SELECT 'evaluations', ${LAST_SEQ}`,
];
