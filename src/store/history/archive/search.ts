import { and, between, type SQL, sql } from "drizzle-orm";
import { AssayError } from "../../../core/errors.ts";
import { timeOfId } from "../../../core/ids.ts";
import { LIMITS } from "../../../core/limits.ts";
import type { Store } from "../../store.ts";
import { archiveSegments, type Segment } from "../../tables/archive.ts";
import {
  type ArchivedRow,
  endOfDay,
  findSegments,
  type IdRange,
  isAmong,
  overlaps,
  readSegment,
} from "./segments.ts";
import { askIndex, hasAll, segmentsWithAny, term } from "./terms.ts";

// Reads the archive where it lies, with nothing written to D1.

/** The evaluations in a range of ids that have all of some terms. */
export interface Search extends IdRange {
  terms: string[];
}

/** A term in more segments than this is too common to lead a search. */
const MOST_LED = 2000;
const SEGMENTS_PER_QUERY = 200;
const ID = /^[0-9a-f]{8}-[0-9a-f]{4}-7/;

export function matches(row: ArchivedRow, { from = "", before, terms }: Search): boolean {
  return row.id >= from && (!before || row.id < before) && hasAll(row, terms);
}

async function holding(store: Store, terms: string[], among?: number[]): Promise<number[] | null> {
  if (terms.length === 0) return among ?? null;
  const parts = await askIndex(store, terms, (index, all) => index.withAll(all, MOST_LED, among));
  return parts.includes(null) ? null : (parts.flat() as number[]);
}

/** The segments that may hold what is searched for, newest first. */
export async function* segmentsFor(store: Store, search: Search): AsyncGenerator<Segment> {
  const [newest] = await findSegments(store, overlaps(search), 1);
  if (!newest) return;
  const led = await holding(store, search.terms);
  let older: SQL | undefined;
  for (;;) {
    const where = and(overlaps(search), older, led ? isAmong(led) : undefined);
    const segments = await findSegments(store, where, SEGMENTS_PER_QUERY);
    const last = segments.at(-1);
    if (!last) return;
    const seqs = segments.map(({ seq }) => seq);
    const wanted = new Set(led ?? (await holding(store, search.terms, seqs)));
    yield* segments.filter(({ seq }) => wanted.has(seq));
    if (segments.length < SEGMENTS_PER_QUERY) return;
    older = sql`${archiveSegments.lastId} < ${last.lastId}`;
  }
}

/** Counts what one query reads of the archive, against the limits. */
export class Allowance {
  #segments = 0;
  #rows = 0;

  take({ count }: Segment): boolean {
    this.#rows += count;
    return ++this.#segments <= LIMITS.archiveSegmentsRead && this.#rows <= LIMITS.archiveRowsRead;
  }
}

/** `reached` is the segment at which a query, going back in time, passed a limit. */
export function tooMuchToRead(reached: Segment, otherwise: string): AssayError {
  const from = justAfter(reached.lastId);
  return new AssayError(400, {
    code: "archive_too_broad",
    message: `This would have to read too much of the archive, from before ${from}.`,
    hint: `Narrow the period with from and to, as with from=${from}, or ${otherwise}.`,
  });
}

/** The first time that no id up to this one has. */
export function justAfter(id: string): string {
  return new Date(Date.parse(timeOfId(id)) + 1).toISOString();
}

/** Past the limits it says yes, for a caller that must err on that side. */
export async function mayHaveArchived(
  store: Store,
  search: Search,
  fits: (row: ArchivedRow) => boolean,
): Promise<boolean> {
  const allowance = new Allowance();
  for await (const segment of segmentsFor(store, search)) {
    if (!allowance.take(segment)) return true;
    const { rows } = await readSegment(store, segment);
    if (rows.some((row) => matches(row, search) && fits(row))) return true;
  }
  return false;
}

export function segmentsHolding(store: Store, id: string): Promise<Segment[]> {
  if (!ID.test(id)) return Promise.resolve([]);
  const { firstId, lastId } = archiveSegments;
  return findSegments(store, and(between(lastId, id, endOfDay(id)), sql`${firstId} <= ${id}`));
}

export async function findArchived(store: Store, id: string): Promise<ArchivedRow | undefined> {
  for (const segment of await segmentsHolding(store, id)) {
    const found = (await readSegment(store, segment, id)).rows.find((row) => row.id === id);
    if (found) return found;
  }
  return undefined;
}

/** The row that has one of these terms, where no two rows can. */
export async function findOnlyArchived(
  store: Store,
  terms: string[],
  segmentsMade: number,
): Promise<ArchivedRow | undefined> {
  const seqs = await segmentsWithAny(store, terms, { limit: terms.length, segmentsMade });
  if (seqs.length === 0) return undefined;
  for (const segment of await findSegments(store, isAmong(seqs))) {
    const { rows } = await readSegment(store, segment);
    const found = rows.find((row) => terms.some((one) => hasAll(row, [one])));
    if (found) return found;
  }
  return undefined;
}

/** Those of the contents that an archived evaluation has and that are not erased from it. */
export async function unerasedInArchive(store: Store, digests: string[]): Promise<string[]> {
  const terms = digests.map((digest) => term("subject_digest", digest));
  const places = new Set(
    (await askIndex(store, terms, (index, all) => index.unerased(all))).flat(),
  );
  return digests.filter((_, at) => places.has(at));
}
