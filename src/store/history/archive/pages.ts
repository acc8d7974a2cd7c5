import { eq } from "drizzle-orm";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import type { Segment } from "../../tables/archive.ts";
import { batches } from "../../tables/batches.ts";
import type { EvaluationRow } from "../../tables/evaluations.ts";
import { fromArchive } from "../row.ts";
import { Allowance, matches, type Search, segmentsFor, tooMuchToRead } from "./search.ts";
import { type ArchivedRow, findSegments, isAmong, readSegment } from "./segments.ts";
import { ITEMS_PER_TERM, itemsTerm, segmentsWithAny } from "./terms.ts";

// Fills a page of history from the archive, where D1's own rows do not settle it.

/** A list's order, and the archive's segments in that order. */
export interface Order {
  compare(a: EvaluationRow, b: EvaluationRow): number;
  /** With each segment, whether a row comes before everything in it and in those that follow. */
  segments: AsyncIterable<[Segment, isAhead: (row: EvaluationRow) => boolean]>;
  /** Whether a row that fits the search belongs past the cursor. */
  admits(row: ArchivedRow): boolean;
}

export function newestFirst(store: Store, search: Search): Order {
  async function* segments(): Order["segments"] {
    for await (const one of segmentsFor(store, search)) yield [one, ({ id }) => id > one.lastId];
  }
  return { compare: (a, b) => (a.id < b.id ? 1 : -1), segments: segments(), admits: () => true };
}

/** A batch's items past an index. The index is asked about ever longer runs of them. */
export function inInputOrder(store: Store, search: Search, batchId: string, after: number): Order {
  async function* segments(): Order["segments"] {
    const unread = new Set<number>();
    for await (const { seq } of segmentsFor(store, search)) unread.add(seq);
    const batch = await db(store).select().from(batches).where(eq(batches.id, batchId)).get();
    const end = (batch?.total ?? 0) / ITEMS_PER_TERM;
    let [start, length] = [Math.floor((after + 1) / ITEMS_PER_TERM), 1];
    for (; start < end && unread.size > 0; start += length, length *= 2) {
      const firstIndex = start * ITEMS_PER_TERM;
      const terms = Array.from({ length }, (_, at) => itemsTerm(batchId, start + at));
      const seqs = (await segmentsWithAny(store, terms)).filter((seq) => unread.delete(seq));
      for (const one of await findSegments(store, isAmong(seqs))) {
        yield [one, ({ batchIndex }) => Number(batchIndex) < firstIndex];
      }
    }
  }
  return {
    compare: (a, b) => Number(a.batchIndex) - Number(b.batchIndex),
    segments: segments(),
    admits: (row) => Number(row.batch_index) > after && row.status !== "Superseded",
  };
}

export interface Found {
  rows: EvaluationRow[];
  more: boolean;
}

interface Wanted {
  search: Search;
  order: Order;
  limit: number;
  /** The first `limit + 1` rows that D1 has. */
  inD1: EvaluationRow[];
  /** The segments worth reading, where that is not all which fit the search. */
  only?: ReadonlySet<number>;
  /** Rows to leave out: those that D1 has a newer state of, for one. */
  skips(row: ArchivedRow): boolean;
}

/** A page that the limits cut short is given as far as it is certain, unless that is nothing. */
export async function fillPage(
  store: Store,
  { search, order, limit, inD1, only, skips }: Wanted,
): Promise<Found> {
  const allowance = new Allowance();
  const seen = new Set(inD1.map(({ id }) => id));
  let rows = inD1;
  for await (const [segment, isAhead] of order.segments) {
    const certain = rows.filter(isAhead);
    if (certain.length > limit) break;
    if (only && !only.has(segment.seq)) continue;
    if (!allowance.take(segment)) {
      if (certain.length > 0) return { rows: certain, more: true };
      throw tooMuchToRead(segment, "filter by subjectId, contextId or a rarer value");
    }
    const found = (await readSegment(store, segment)).rows.filter(
      (row) => !seen.has(row.id) && order.admits(row) && matches(row, search) && !skips(row),
    );
    rows = [...rows, ...found.map(fromArchive)].sort(order.compare).slice(0, limit + 1);
  }
  return { rows: rows.slice(0, limit), more: rows.length > limit };
}
