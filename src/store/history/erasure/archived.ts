import { and, eq, gt, min, type SQL, sql } from "drizzle-orm";
import { idAtTime } from "../../../core/ids.ts";
import { db, readColumn } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { archiveSegments } from "../../tables/archive.ts";
import type { ErasureRow } from "../../tables/erasures.ts";
import { recallAbout, recallFrom } from "../archive/recall.ts";
import { type ArchivedRow, findSegments, isAmong, overlaps } from "../archive/segments.ts";
import { promptTerm, segmentsWithAny, term, termsOf } from "../archive/terms.ts";

// How an erasure goes through the archive: it recalls what it may reach, some segments to a step,
// and then treats the recalled rows like any other rows. Each changed segment is rewritten before it ends.

const SEGMENTS_PER_STEP = 10;
/** Stands for the segment once a subject's copies have all been recalled. */
const PAST_ALL = Number.MAX_SAFE_INTEGER;

/** The ids of the evaluations that were recalled, and the segment to go on after. */
interface Recalled {
  ids: string[];
  segment: number;
}

async function recallWithAny(
  store: Store,
  terms: string[],
  after: number,
  most: number,
): Promise<Recalled | undefined> {
  const seqs = (await segmentsWithAny(store, terms, { after, limit: most })).slice(0, most);
  if (seqs.length === 0) return undefined;
  const wanted = new Set(terms);
  const choose = (rows: ArchivedRow[]) =>
    rows.filter((row) => termsOf(row).some((one) => wanted.has(one)));
  const ids = await recallFrom(store, await findSegments(store, isAmong(seqs)), choose, {
    alone: true,
  });
  return { ids, segment: Math.max(...seqs) };
}

/** The next segment that meets one of the conditions, each of which has an index of its own. */
async function recallNext(
  store: Store,
  after: number,
  conditions: (SQL | undefined)[],
  takes: (row: ArchivedRow) => boolean,
  alone: boolean,
): Promise<Recalled | undefined> {
  let next = PAST_ALL;
  for (const condition of conditions) {
    const [found] = await db(store)
      .select({ seq: min(sql`+seq`).mapWith(Number) })
      .from(archiveSegments)
      .where(and(condition, gt(sql`+seq`, after)));
    next = Math.min(next, found?.seq ?? PAST_ALL);
  }
  if (next === PAST_ALL) return undefined;
  const segments = await findSegments(store, eq(archiveSegments.seq, next));
  return {
    ids: await recallFrom(store, segments, (rows) => rows.filter(takes), { alone }),
    segment: next,
  };
}

/** Before a subject's walk: the evaluations under its id. Undefined when none is left. */
export function recallSubject(
  store: Store,
  subjectId: string,
  after: number,
): Promise<Recalled | undefined> {
  return recallWithAny(store, [term("subject_id", subjectId)], after, SEGMENTS_PER_STEP);
}

/** The evaluations of a subject's contents that have no name, and then a few that others named. */
async function recallCopies(
  store: Store,
  { id, segment }: ErasureRow,
): Promise<Recalled | undefined> {
  if (segment === PAST_ALL) return undefined;
  const contents = sql`SELECT digest FROM erased_contents WHERE erasure_id = ${id}`;
  const digests = await readColumn(store, contents);
  const terms = digests.map((digest) => term("subject_id", digest));
  const nameless = await recallWithAny(store, terms, segment, SEGMENTS_PER_STEP);
  if (!nameless) await recallAbout(store, "subject_digest", digests);
  return { ids: [], segment: nameless?.segment ?? PAST_ALL };
}

/** After the walk through D1: more that the erasure may reach. Undefined when none is left. */
export function recallReached(store: Store, erasure: ErasureRow): Promise<Recalled | undefined> {
  const { scope, segment } = erasure;
  switch (scope.kind) {
    case "subject":
      return recallCopies(store, erasure);
    case "example":
      return recallWithAny(store, [promptTerm(scope.prompt, scope.revision)], segment, 1);
    case "leftovers": {
      const isErased = (row: ArchivedRow): boolean => row.erased_at !== null;
      return recallNext(store, segment, [sql`unerased < count`], isErased, true);
    }
    case "retention": {
      const eraseBefore = idAtTime(scope.eraseBefore);
      const removeBefore = scope.removeBefore ? idAtTime(scope.removeBefore) : "";
      const conditions = [
        sql`unerased > 0 AND first_id < ${eraseBefore}`,
        ...(removeBefore ? [overlaps({ before: removeBefore })] : []),
      ];
      const takes = (row: ArchivedRow): boolean =>
        row.id < (row.erased_at ? removeBefore : eraseBefore);
      return recallNext(store, segment, conditions, takes, !removeBefore);
    }
    case "archive":
      return Promise.resolve(undefined);
  }
}
