import { type SQL, sql } from "drizzle-orm";
import { idAtTime } from "../../../core/ids.ts";
import { db, listed, rowsIn, transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { archiveProgress } from "../../tables/archive.ts";
import { shiftTotals, totalSome } from "../statistics/rollup.ts";
import { REVIEW_RECALLED, releaseRecalled } from "./recalled.ts";
import { ARCHIVED_COLUMNS, adoptSegment, countItems, isAdopted, stageSegment } from "./rewrite.ts";
import { type ArchivedRow, endOfDay } from "./segments.ts";
import { STAYS_IN_D1 } from "./stays.ts";

// Moves evaluations from D1 to the archive, a segment to a step.

const ROWS_PER_SEGMENT = 1000;
/** Before compression. Even if none is gained, an export then carries a segment in one piece. */
const BYTES_PER_SEGMENT = 3_500_000;
const SEEN_PER_STEP = 1200;

const BYTES = sql.raw(
  ["settings", "prompts", "warnings", "error", "metadata", "metadata", "results", "notes"]
    .map((name) => `coalesce(octet_length(e.${name}), 0)`)
    .join(" + "),
);

/** Has the finished evaluations from before a time moved. With `atOnce`, even amid an export. */
export function beginMoving(before: string, { atOnce = false } = {}): SQL {
  return sql`UPDATE archive_progress SET move_before = max(coalesce(move_before, ''), ${idAtTime(before)}),
    cursor = '', held_until = iif(${Number(atOnce)}, 0, held_until)`;
}

type Seen = { id: string; bytes: number; moves: number };

/** The ids for the next segment, and the last id that was looked at for it. */
function nextSegment(seen: Seen[]): { ids: string[]; last: string } {
  const ids: string[] = [];
  let [bytes, last, dayEnd] = [0, "", "~"];
  for (const row of seen) {
    bytes += row.moves ? row.bytes : 0;
    const isFull = ids.length === ROWS_PER_SEGMENT || bytes > BYTES_PER_SEGMENT || row.id >= dayEnd;
    if (isFull && ids.length > 0) break;
    if (row.moves && ids.push(row.id) === 1) dayEnd = endOfDay(row.id);
    last = row.id;
  }
  return { ids, last };
}

/** Takes the next step of a move, and says whether one was due. */
export async function moveSome(store: Store): Promise<boolean> {
  const progress = await db(store).select().from(archiveProgress).get();
  if (!progress?.moveBefore || progress.heldUntil > Date.now()) return false;
  if (!(await totalSome(store))) return true;
  const { moveBefore, cursor } = progress;
  const seen = await db(store).all<Seen>(sql`
    SELECT e.id, ${BYTES} + 1500 AS bytes,
      e.segment IS NULL AND e.seq <= (SELECT seq FROM stats_progress) AND NOT ${STAYS_IN_D1} AS moves
    FROM evaluations AS e WHERE e.id > ${cursor} AND e.id < ${moveBefore}
    ORDER BY e.id LIMIT ${SEEN_PER_STEP}`);
  const { ids, last } = nextSegment(seen);
  // A request that has begun the move again since, or an export that holds it, wins.
  const isUnchanged = sql`cursor = ${cursor} AND move_before = ${moveBefore}
    AND held_until <= ${Date.now()}`;
  const onward = last
    ? [sql`UPDATE archive_progress SET cursor = ${last} WHERE ${isUnchanged}`]
    : [
        sql`UPDATE archive_progress SET cursor = NULL, move_before = NULL WHERE ${isUnchanged}`,
        REVIEW_RECALLED,
      ];
  const moving = ids.length > 0 ? await stage(store, ids, isUnchanged) : [];
  await transact(store, [...moving, ...onward]);
  return true;
}

/** Writes a segment to R2, and gives the one transaction in which its rows leave D1. */
async function stage(store: Store, ids: string[], isUnchanged: SQL): Promise<SQL[]> {
  const [made, read] = await transact(store, [
    sql`UPDATE archive_progress SET segments_made = segments_made + 1 RETURNING segments_made AS seq`,
    sql`SELECT ${ARCHIVED_COLUMNS} FROM evaluations AS e WHERE e.id IN ${listed(ids)} ORDER BY e.id`,
  ]);
  const [{ seq }] = rowsIn(made) as [{ seq: number }];
  const rows = rowsIn<ArchivedRow>(read);
  const segment = await stageSegment(store, seq, rows);
  const moved = sql`evaluations AS e WHERE e.segment = ${seq}`;
  const asWritten = listed(rows.map(({ id, status }) => id + status));
  store.changed();
  return [
    ...adoptSegment(segment, sql`EXISTS (SELECT 1 FROM archive_progress WHERE ${isUnchanged})`),
    sql`UPDATE evaluations SET segment = ${seq} WHERE id IN ${listed(ids)} AND ${isAdopted(segment)}`,
    // One may have been withdrawn while the object was being written.
    sql`INSERT INTO archive_changes (id, segment)
      SELECT id, segment FROM ${moved} AND id || status NOT IN ${asWritten}`,
    countItems([], rows, isAdopted(segment)),
    ...shiftTotals(seq),
    ...releaseRecalled(sql`SELECT ${seq} AS seq`),
  ];
}
