import { and, eq, type SQL, sql } from "drizzle-orm";
import { bucket, db, rowsIn, transact } from "../../connection.ts";
import { putOnce, withRetries } from "../../retry.ts";
import type { Store } from "../../store.ts";
import { archiveChanges, discardedSegments, type Segment } from "../../tables/archive.ts";
import { COLUMN_NAMES } from "../row.ts";
import { TAG_TEXT } from "../statistics/population.ts";
import { type ArchivedRow, findSegment, packSegment, readObject, readSegment } from "./segments.ts";
import { entriesOf, indexOf } from "./terms.ts";

// Writes segments. Only the scheduler's turns do, and those never overlap.

/** The columns of an `ArchivedRow`, from the evaluation `e`. */
export const ARCHIVED_COLUMNS = sql`e.seq, ${sql.raw(COLUMN_NAMES.map((name) => `e.${name}`).join())},
  e.record, (SELECT json_group_array(json_array(tag.key, ${TAG_TEXT}))
    FROM json_each(e.metadata) AS tag WHERE tag.atom IS NOT NULL) AS tags`;

export const NEXT_REVISION = sql`UPDATE archive_progress SET revision = revision + 1`;

/**
 * Puts rows in R2 and in the index, as an object that is discarded until a transaction adopts it.
 * So whatever is cut off before then is swept away.
 */
export async function stageSegment(
  store: Store,
  seq: number,
  rows: ArchivedRow[],
): Promise<Segment> {
  const { segment, body } = await packSegment(seq, rows);
  await db(store).insert(discardedSegments).values({ key: segment.key, segment: seq });
  await putOnce(store, segment.key, body);
  await indexOf(store, seq).add(seq, entriesOf(rows));
  return segment;
}

/** Does nothing if the object has been swept meanwhile, or `condition` fails: see `isAdopted`. */
export function adoptSegment(segment: Segment, condition: SQL = sql`true`): SQL[] {
  const { seq, key, firstId, lastId, lastSeq, count, unerased, rubrics, blocks } = segment;
  return [
    sql`INSERT OR REPLACE INTO archive_segments
        (seq, key, first_id, last_id, last_seq, count, unerased, rubrics, blocks, needed_until)
      SELECT ${seq}, key, ${firstId}, ${lastId}, ${lastSeq}, ${count}, ${unerased},
        ${JSON.stringify(rubrics)}, ${JSON.stringify(blocks)},
        coalesce((SELECT needed_until FROM archive_segments WHERE seq = ${seq}), 0)
      FROM discarded_segments WHERE key = ${key} AND ${condition}`,
    sql`DELETE FROM discarded_segments WHERE key = ${key} AND ${isAdopted(segment)}`,
    sql`${NEXT_REVISION} WHERE ${isAdopted(segment)}`,
  ];
}

export function isAdopted({ seq, key }: Segment): SQL {
  return sql`EXISTS (SELECT 1 FROM archive_segments WHERE seq = ${seq} AND key = ${key})`;
}

/** A batch keeps its metadata while an item is not erased, so it counts those in the archive. */
export function countItems(before: ArchivedRow[], after: ArchivedRow[], condition: SQL): SQL {
  const gains: Record<string, number> = {};
  const count = (rows: ArchivedRow[], sign: number): void => {
    for (const { batch_id: batch, status, erased_at } of rows) {
      if (batch && status !== "Superseded" && !erased_at) gains[batch] = (gains[batch] ?? 0) + sign;
    }
  };
  count(before, -1);
  count(after, 1);
  return sql`UPDATE batches SET archived_unerased = archived_unerased + gain.value
    FROM json_each(${JSON.stringify(gains)}) AS gain
    WHERE batches.id = gain.key AND gain.value <> 0 AND ${condition}`;
}

/** Rewrites one segment whose recalled rows have been changed or removed. Says whether there was one. */
export async function writeChangesBack(store: Store): Promise<boolean> {
  const oldest = await db(store).select().from(archiveChanges).limit(1).get();
  if (!oldest) return false;
  const seq = oldest.segment;
  const replies = await transact(store, [
    sql`SELECT seq, id FROM archive_changes WHERE segment = ${seq} ORDER BY seq`,
    sql`SELECT ${ARCHIVED_COLUMNS} FROM evaluations AS e
      WHERE e.id IN (SELECT id FROM archive_changes WHERE segment = ${seq})`,
  ]);
  const [changes = [], recalled = []] = replies.map(rowsIn<ArchivedRow>);
  const changed = new Map<string, ArchivedRow[]>(changes.map(({ id }) => [id, []]));
  for (const row of recalled) changed.set(row.id, [row]);
  const old = await findSegment(store, seq);
  const before = old ? (await readSegment(store, old)).rows : [];
  const after = before.flatMap((row) => changed.get(row.id) ?? row);
  const segment = after.length > 0 ? await stageSegment(store, seq, after) : undefined;
  const isDone = segment ? isAdopted(segment) : sql`true`;
  const removal = [sql`DELETE FROM archive_segments WHERE seq = ${seq}`, NEXT_REVISION];
  await transact(store, [
    ...(segment ? adoptSegment(segment) : removal),
    countItems(before, after, isDone),
    sql`INSERT OR IGNORE INTO discarded_segments SELECT ${old?.key ?? ""}, ${seq} WHERE ${isDone}`,
    db(store)
      .delete(archiveChanges)
      .where(and(eq(archiveChanges.segment, seq), sql`seq <= ${changes.at(-1)?.seq ?? 0}`, isDone)),
  ]);
  return true;
}

/** Takes one discarded object out of the index, and then out of R2. Says whether there was one. */
export async function sweepSegment(store: Store): Promise<boolean> {
  const discarded = await db(store).select().from(discardedSegments).limit(1).get();
  if (!discarded) return false;
  const { key, segment: seq } = discarded;
  const current = await findSegment(store, seq);
  const kept = new Set(
    entriesOf(current ? (await readSegment(store, current)).rows : []).map(String),
  );
  const entries = entriesOf((await readObject(store, key)) ?? []);
  await indexOf(store, seq).remove(
    seq,
    entries.filter((entry) => !kept.has(String(entry))),
  );
  await withRetries(() => bucket(store).delete(key));
  await db(store).delete(discardedSegments).where(eq(discardedSegments.key, key));
  return true;
}
