// A segment is an R2 object of evaluations from one UTC day, in order of id: JSON Lines, as a run
// of gzip members that can each be read alone. This is a stored format.
import { and, desc, eq, gte, inArray, lt, type SQL } from "drizzle-orm";
import { Gunzip } from "fflate";
import { idAtTime, newId, timeOfId } from "../../../core/ids.ts";
import { addDays, dayStart } from "../../../core/periods.ts";
import { chunks } from "../../../core/values.ts";
import { bucket, db, listed } from "../../connection.ts";
import { withRetries } from "../../retry.ts";
import type { Store } from "../../store.ts";
import { archiveProgress, archiveSegments, type Segment } from "../../tables/archive.ts";

export const SEGMENTS_PREFIX = "archive/";
const ROWS_PER_BLOCK = 100;

/** A line of a segment: an evaluation's columns as D1 gave them, under their names in SQL. */
export interface ArchivedRow extends Record<string, string | number | null> {
  seq: number;
  id: string;
  rubric_id: string;
  /** JSON: its metadata's scalars, as pairs of a key and the text that a filter would give. */
  tags: string;
}

/** Ids from `from` up to, and without, `before`. */
export interface IdRange {
  from?: string;
  before?: string;
}

export async function readSegmentsMade(store: Store): Promise<number> {
  return (await db(store).select().from(archiveProgress).get())?.segmentsMade ?? 0;
}

export function hasArchive(store: Store): Promise<boolean> {
  return store.cached("archive", async () => (await readSegmentsMade(store)) > 0);
}

/** Sorts after every id of the same UTC day. */
export function endOfDay(id: string): string {
  return idAtTime(addDays(dayStart(timeOfId(id)), 1));
}

/** No segment spans two days, which bounds the search of the index at both ends. */
export function overlaps({ from, before }: IdRange): SQL | undefined {
  const { firstId, lastId } = archiveSegments;
  return and(
    from ? gte(lastId, from) : undefined,
    before ? and(lt(firstId, before), lt(lastId, endOfDay(before))) : undefined,
  );
}

export function isAmong(seqs: number[]): SQL {
  return inArray(archiveSegments.seq, listed(seqs));
}

/** Newest first. */
export function findSegments(store: Store, where?: SQL, limit = -1): Promise<Segment[]> {
  return db(store)
    .select()
    .from(archiveSegments)
    .where(where)
    .orderBy(desc(archiveSegments.lastId))
    .limit(limit);
}

export function findSegment(store: Store, seq: number): Promise<Segment | undefined> {
  return db(store).select().from(archiveSegments).where(eq(archiveSegments.seq, seq)).get();
}

/** The object for some rows, and what D1 is to keep about it. */
export async function packSegment(
  seq: number,
  rows: ArchivedRow[],
): Promise<{ segment: Segment; body: Blob }> {
  let end = 0;
  const members: Uint8Array[] = [];
  const blocks: Segment["blocks"] = [];
  for (const block of chunks(rows, ROWS_PER_BLOCK)) {
    const lines = new Blob(block.map((row) => `${JSON.stringify(row)}\n`)).stream();
    const member = await new Response(lines.pipeThrough(new CompressionStream("gzip"))).bytes();
    members.push(member);
    end += member.length;
    blocks.push([block.at(-1)?.id ?? "", end]);
  }
  const ofRubrics = [...Map.groupBy(rows, (row) => row.rubric_id)];
  const firstId = rows[0]?.id ?? "";
  const segment = {
    seq,
    key: `${SEGMENTS_PREFIX}${timeOfId(firstId).slice(0, 10)}/${newId()}.jsonl.gz`,
    firstId,
    lastId: rows.at(-1)?.id ?? "",
    lastSeq: Math.max(...rows.map((row) => row.seq)),
    count: rows.length,
    unerased: rows.filter((row) => row.erased_at === null).length,
    neededUntil: 0,
    rubrics: Object.fromEntries(ofRubrics.map(([id, { length }]) => [id, length])),
    blocks,
  };
  return { segment, body: new Blob(members) };
}

// DecompressionStream stops after the first gzip member.
export async function unpackSegment(bytes: Uint8Array): Promise<ArchivedRow[]> {
  const pieces: Uint8Array[] = [];
  new Gunzip((piece) => pieces.push(piece)).push(bytes, true);
  const lines = (await new Blob(pieces).text()).split("\n");
  return lines.flatMap((line) => (line ? JSON.parse(line) : []));
}

/** Undefined if there is no such object. */
export function readObject(
  store: Store,
  key: string,
  range?: R2Range,
): Promise<ArchivedRow[] | undefined> {
  return withRetries(async () => {
    const object = await bucket(store).get(key, { range });
    return object ? unpackSegment(await object.bytes()) : undefined;
  });
}

function blockHolding({ blocks }: Segment, id: string): R2Range {
  const at = blocks.findIndex(([lastId]) => lastId >= id);
  const offset = blocks[at - 1]?.[1] ?? 0;
  return { offset, length: (blocks.at(at)?.[1] ?? 0) - offset };
}

/**
 * A segment's rows, or with `id` those of the one block that may hold it. `key` says which version
 * was read, since an erasure may have rewritten the segment after it was looked up.
 */
export async function readSegment(
  store: Store,
  segment: Segment,
  id?: string,
): Promise<{ key: string; rows: ArchivedRow[] }> {
  const { seq, key } = segment;
  const rows = await readObject(store, key, id ? blockHolding(segment, id) : undefined);
  if (rows) return { key, rows };
  const current = await findSegment(store, seq);
  if (current?.key === key) throw new Error(`Segment ${seq} of the archive is missing from R2.`);
  return current ? readSegment(store, current, id) : { key, rows: [] };
}
