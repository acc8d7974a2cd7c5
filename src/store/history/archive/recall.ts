import { type SQL, sql } from "drizzle-orm";
import { LIMITS } from "../../../core/limits.ts";
import { listed, readColumn } from "../../connection.ts";
import type { Store } from "../../store.ts";
import type { Segment } from "../../tables/archive.ts";
import { holdRecalled, ROWS_PER_VARIANT, writeRecalled } from "./recalled.ts";
import {
  Allowance,
  matches,
  type Search,
  segmentsFor,
  segmentsHolding,
  tooMuchToRead,
} from "./search.ts";
import { type ArchivedRow, findSegments, hasArchive, isAmong, readSegment } from "./segments.ts";
import {
  askIndex,
  type IndexHit,
  recordTerm,
  segmentsWithAny,
  sharedTerms,
  term,
  variantOf,
} from "./terms.ts";

// Brings archived evaluations back to D1, ahead of a query or a change that needs them.
// Each comes with the other attempts at its record, which decide how it counts.

const MOST_SEGMENTS_LISTED = 2000;

type Choose = (rows: ArchivedRow[]) => ArchivedRow[];

/** The records of what has been recalled, each with the segments whose rows of it came too. */
type Records = Map<string, Set<number>>;

async function recallSegment(
  store: Store,
  segment: Segment,
  choose: Choose,
  records: Records,
  held?: Set<string>,
): Promise<string[]> {
  const present = held ?? (await holdRecalled(store, [segment.seq]));
  const { key, rows } = await readSegment(store, segment);
  const chosen = choose(rows);
  const theirs = new Set(chosen.filter((row) => row.subject_digest).map(recordTerm));
  const all = new Set([...chosen, ...endsOf(rows, theirs, 0)]);
  const missing = [...all].filter(({ id }) => !present.has(id));
  if (!(await writeRecalled(store, { seq: segment.seq, key }, missing))) {
    return recallSegment(store, segment, choose, records);
  }
  for (const record of theirs)
    records.set(record, (records.get(record) ?? new Set()).add(segment.seq));
  return chosen.map(({ id }) => id);
}

/** For each of the terms, the first rows of each variant, and as many of the `last` as are asked for. */
function endsOf(rows: ArchivedRow[], terms: Set<string>, last: number): ArchivedRow[] {
  const pairs = rows.flatMap((row) =>
    sharedTerms(row).flatMap((one) => (terms.has(one) ? { row, group: one + variantOf(row) } : [])),
  );
  return [...Map.groupBy(pairs, ({ group }) => group).values()].flatMap((alike) =>
    alike
      .map(({ row }) => row)
      .sort((a, b) => a.seq - b.seq)
      .filter((_, at) => at < ROWS_PER_VARIANT || at >= alike.length - last),
  );
}

/** Where the first evaluations under each term are, and with `last`, as many of the newest. */
export async function locateEnds(store: Store, terms: string[], last = 0): Promise<IndexHit[]> {
  const parts = await askIndex(store, terms, (index, all) =>
    index.ends(all, ROWS_PER_VARIANT, last),
  );
  return parts.flat();
}

async function recallChosen(
  store: Store,
  segments: Segment[],
  choose: Choose,
  records: Records = new Map(),
): Promise<string[]> {
  if (segments.length === 0) return [];
  const held = await holdRecalled(
    store,
    segments.map(({ seq }) => seq),
  );
  const chosen: string[] = [];
  for (const segment of segments)
    chosen.push(...(await recallSegment(store, segment, choose, records, held)));
  return chosen;
}

/** The segments in which the records have attempts that are yet to be recalled. */
async function withOtherAttempts(store: Store, records: Records): Promise<Segment[]> {
  const terms = [...records.keys()];
  const hits = await locateEnds(store, terms);
  const seqs = hits.flatMap(({ at, segment }) =>
    records.get(terms[at] ?? "")?.has(segment) ? [] : segment,
  );
  return seqs.length === 0 ? [] : findSegments(store, isAmong([...new Set(seqs)]));
}

async function recallOtherAttempts(
  store: Store,
  records: Records,
  allowance?: Allowance,
): Promise<void> {
  const segments = await withOtherAttempts(store, records);
  const beyond = allowance && segments.find((segment) => !allowance.take(segment));
  if (beyond) throw tooMuchToRead(beyond, OTHERWISE);
  const terms = new Set(records.keys());
  await recallChosen(store, segments, (rows) => endsOf(rows, terms, 0));
}

const OTHERWISE = "ask for whole UTC days with no filter, which come from daily totals";

/** The ids of the rows that were chosen. Erasure needs no other attempts, unless it removes rows. */
export async function recallFrom(
  store: Store,
  segments: Segment[],
  choose: Choose,
  { alone = false } = {},
): Promise<string[]> {
  const records: Records = new Map();
  const chosen = await recallChosen(store, segments, choose, records);
  if (!alone) await recallOtherAttempts(store, records);
  return chosen;
}

export async function recallByIds(store: Store, ids: string[]): Promise<void> {
  if (ids.length === 0 || !(await hasArchive(store))) return;
  const notLive = await readColumn(
    store,
    sql`SELECT value FROM ${listed(ids)}
    WHERE NOT EXISTS (SELECT 1 FROM evaluations WHERE id = value AND segment IS NULL)`,
  );
  const wanted = new Set(notLive);
  const segments = new Map<number, Segment>();
  for (const id of wanted) {
    for (const segment of await segmentsHolding(store, id)) segments.set(segment.seq, segment);
  }
  await recallFrom(store, [...segments.values()], (rows) =>
    rows.filter(({ id }) => wanted.has(id)),
  );
}

type Column = "subject_id" | "subject_digest";

async function termsAbout(
  store: Store,
  column: Column,
  values: readonly string[] | SQL,
): Promise<string[]> {
  if (!(await hasArchive(store))) return [];
  const all = Array.isArray(values) ? values : await readColumn(store, values as SQL);
  return [...new Set(all)].map((value) => term(column, value));
}

/**
 * The first and the last few evaluations of each variant under these subjects' ids or digests. That
 * serves a query for the oldest, for the newest, or for whether there is any.
 */
export async function recallAbout(
  store: Store,
  column: Column,
  values: readonly string[] | SQL,
): Promise<void> {
  const terms = await termsAbout(store, column, values);
  await recallLocated(store, terms, await locateEnds(store, terms, ROWS_PER_VARIANT));
}

/** All of a rubric's evaluations under these ids or digests, newest first as far as the limits allow. */
export async function recallAllAbout(
  store: Store,
  rubricId: string,
  column: Column,
  values: readonly string[] | SQL,
): Promise<void> {
  const terms = await termsAbout(store, column, values);
  const seqs = await segmentsWithAny(store, terms);
  if (seqs.length === 0) return;
  const allowance = new Allowance();
  const holding = await findSegments(store, isAmong(seqs.slice(-MOST_SEGMENTS_LISTED)));
  const segments = holding.filter((one) => one.rubrics[rubricId] && allowance.take(one));
  const wanted = new Set(terms);
  let room: number = LIMITS.archiveRecalled;
  await recallFrom(store, segments, (rows) => {
    const found = rows.filter(
      (row) => room > 0 && row.rubric_id === rubricId && wanted.has(term(column, row[column])),
    );
    room -= found.length;
    return found;
  });
}

export async function recallLocated(
  store: Store,
  terms: string[],
  hits: IndexHit[],
): Promise<void> {
  if (hits.length === 0) return;
  const seqs = [...new Set(hits.map(({ segment }) => segment))];
  const segments = await findSegments(store, isAmong(seqs), LIMITS.archiveSegmentsRead);
  const wanted = new Set(terms);
  await recallFrom(store, segments, (rows) => endsOf(rows, wanted, ROWS_PER_VARIANT));
}

function foundBy(search: Search): Choose {
  return (rows) => rows.filter((row) => matches(row, search));
}

/** The newest segments of a search that the limits allow, and the first that they do not. */
async function allowed(
  store: Store,
  search: Search,
): Promise<{ segments: Segment[]; beyond?: Segment }> {
  const allowance = new Allowance();
  const segments: Segment[] = [];
  for await (const segment of segmentsFor(store, search)) {
    if (!allowance.take(segment)) return { segments, beyond: segment };
    segments.push(segment);
  }
  return { segments };
}

/** The newest segments whose matches add up to `most` or fewer, and the first that is left out. */
async function fitting(
  store: Store,
  search: Search,
  segments: Segment[],
  most: number,
): Promise<{ segments: Segment[]; beyond?: Segment }> {
  if (segments.reduce((sum, { count }) => sum + count, 0) <= most) return { segments };
  let matched = 0;
  for (const [at, segment] of segments.entries()) {
    matched += foundBy(search)((await readSegment(store, segment)).rows).length;
    if (matched > most) return { segments: segments.slice(0, at), beyond: segment };
  }
  return { segments };
}

/** Every evaluation that a search finds. Past the limits, it refuses before anything is written. */
export async function recallAll(
  store: Store,
  search: Search,
  otherwise = OTHERWISE,
): Promise<void> {
  if (!(await hasArchive(store))) return;
  const read = await allowed(store, search);
  if (read.beyond) throw tooMuchToRead(read.beyond, otherwise);
  const { segments, beyond } = await fitting(store, search, read.segments, LIMITS.archiveRecalled);
  if (beyond) throw tooMuchToRead(beyond, otherwise);
  const records: Records = new Map();
  await recallChosen(store, segments, foundBy(search), records);
  await recallOtherAttempts(store, records, new Allowance());
}

export function recallBatch(store: Store, batchId: string): Promise<void> {
  return recallAll(store, { terms: [term("batch_id", batchId)] }, "use a smaller batch");
}

/**
 * For a sample, which must not be refused: all that a search finds if the limits allow, and else
 * about its `newest`. It then gives the id after which everything is in D1.
 */
export async function recallNewest(
  store: Store,
  search: Search,
  newest: number,
): Promise<string | undefined> {
  if (!(await hasArchive(store))) return undefined;
  const read = await allowed(store, search);
  const whole = read.beyond
    ? read
    : await fitting(store, search, read.segments, LIMITS.archiveRecalled);
  const part = whole.beyond ? await fitting(store, search, whole.segments, newest) : whole;
  await recallFrom(store, part.segments, foundBy(search));
  return (part.beyond ?? whole.beyond)?.lastId;
}
