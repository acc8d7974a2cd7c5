import { type SQL, sql } from "drizzle-orm";
import { jsonArrays, listed, rowsIn, transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { COLUMN_NAMES } from "../row.ts";
import { SAME_RECORD } from "../statistics/population.ts";
import type { ArchivedRow } from "./segments.ts";
import { STAYS_IN_D1 } from "./stays.ts";
import { VARIANT_COLUMNS } from "./terms.ts";

// A recalled row is an archived evaluation that is back in D1, marked by its `segment`. With those it
// needs in place, a query gives what it would have given had nothing been archived.

/** Of a record that was judged over and over, this many of each variant stand for all. */
export const ROWS_PER_VARIANT = 10;
/** Whoever asks for recalled rows has at least this long to use them. */
const LEASE_MS = 60_000;
const SEGMENTS_PER_RELEASE = 5;

export const RELEASE_IS_HELD = sql`EXISTS (SELECT 1 FROM erasures
  WHERE due_at IS NOT NULL AND +subject_id IS NOT NULL AND (cursor IS NOT NULL OR segment > 0))`;

const IS_SAME_VARIANT = sql.raw(
  VARIANT_COLUMNS.map((name) => `+other.${name} IS e.${name}`).join(" AND "),
);

/** How a live evaluation counts depends on the other attempts at its record, so those stay beside it. */
const IS_BESIDE_LIVE = sql`(
  (SELECT 1 FROM ${SAME_RECORD}
    AND (+other.segment IS NULL OR +other.seq IN (SELECT seq FROM stats_changes))
    ORDER BY other.seq DESC LIMIT 1) IS NOT NULL
  AND (SELECT 1 FROM ${SAME_RECORD} AND other.seq < e.seq AND ${IS_SAME_VARIANT}
    ORDER BY other.seq DESC LIMIT 1 OFFSET ${ROWS_PER_VARIANT - 1}) IS NULL)`;

/** Deletes the recalled rows, of the segments that a query gives, that nothing in D1 rests on. */
export function releaseRecalled(segments: SQL): SQL[] {
  const released = sql`(SELECT seq FROM (${segments}) WHERE NOT ${RELEASE_IS_HELD})`;
  return [
    sql`DELETE FROM evaluations WHERE seq IN (
      SELECT e.seq FROM evaluations AS e INDEXED BY evaluations_recalled
      WHERE e.segment IN ${released} AND e.segment IS NOT NULL
        AND +e.id NOT IN (SELECT id FROM archive_changes)
        AND +e.seq NOT IN (SELECT seq FROM stats_changes)
        AND NOT ${STAYS_IN_D1} AND NOT ${IS_BESIDE_LIVE})`,
    sql`UPDATE archive_segments SET needed_until = NULL WHERE seq IN ${released}`,
  ];
}

function releaseExpired(): SQL[] {
  return releaseRecalled(sql`SELECT seq FROM archive_segments WHERE needed_until <= ${Date.now()}
    ORDER BY needed_until, seq LIMIT ${SEGMENTS_PER_RELEASE}`);
}

/** Says whether any segment's recalled rows were due to go. */
export async function releaseSomeRecalled(store: Store): Promise<boolean> {
  const [, released] = await transact(store, releaseExpired());
  return Boolean(released?.meta.changes);
}

/** Has every recalled row looked at again, since what rested on it may have gone. */
export const REVIEW_RECALLED = sql`UPDATE archive_segments SET needed_until = 0
  WHERE needed_until IS NULL AND seq IN (SELECT segment FROM evaluations WHERE segment IS NOT NULL)`;

/** Keeps these segments' recalled rows from being released for now, and gives the ids of those there are. */
export async function holdRecalled(store: Store, segments: number[]): Promise<Set<string>> {
  const time = Date.now();
  const [, present] = await transact(store, [
    sql`UPDATE archive_segments SET needed_until = ${time + 2 * LEASE_MS}
      WHERE seq IN ${listed(segments)} AND coalesce(needed_until, 0) < ${time + LEASE_MS}`,
    sql`SELECT json_group_array(id) AS ids FROM evaluations
      WHERE segment IN ${listed(segments)} AND segment IS NOT NULL`,
  ]);
  return new Set(JSON.parse(rowsIn<{ ids: string }>(present)[0]?.ids ?? "[]"));
}

const NAMES = ["seq", ...COLUMN_NAMES];
const valueAt = (name: string): string => `value ->> ${NAMES.indexOf(name)}`;
// An erased key's stand-in may have gone to another row meanwhile.
const KEY_IF_FREE = `(SELECT ${valueAt("idempotency_key")} WHERE NOT EXISTS (
  SELECT 1 FROM evaluations WHERE idempotency_key = ${valueAt("idempotency_key")}))`;
const INSERT = sql.raw(`INSERT INTO evaluations (${NAMES}, segment)
  SELECT ${NAMES.map((name) => (name === "idempotency_key" ? KEY_IF_FREE : valueAt(name)))}`);

/**
 * Writes to D1 some rows that were read from one version of a segment. False, with nothing written,
 * if the segment has been rewritten since: the rows may hold words that have been erased.
 */
export async function writeRecalled(
  store: Store,
  { seq, key }: { seq: number; key: string },
  rows: ArchivedRow[],
): Promise<boolean> {
  if (rows.length === 0) return true;
  const current = sql`SELECT 1 FROM archive_segments WHERE seq = ${seq} AND key = ${key}`;
  const inserts = jsonArrays(rows.map((row) => NAMES.map((name) => row[name] ?? null))).map(
    (group) => sql`${INSERT}, ${seq} FROM json_each(${group})
      WHERE EXISTS (${current}) AND ${sql.raw(valueAt("id"))} NOT IN (SELECT id FROM archive_changes)
      ON CONFLICT (id) DO NOTHING`,
  );
  // Whoever brings recalled rows in takes some out, so that reading alone cannot fill the database.
  const replies = await transact(store, [...releaseExpired(), ...inserts, current]);
  return replies.at(-1)?.results.length === 1;
}
