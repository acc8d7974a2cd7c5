import { type SQL, sql } from "drizzle-orm";
import { db, transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { locateEnds, recallLocated } from "../archive/recall.ts";
import { type ArchivedRow, hasArchive } from "../archive/segments.ts";
import { recordTerm, term } from "../archive/terms.ts";
import { DAY, JUDGE, ROLE, totalsOfSource, withSource } from "./measures.ts";
import { CURRENT, idOfTime, isJudged, isOfKind, SAME_RECORD, type StatusOf } from "./population.ts";

// Daily totals, brought up to date when they are read. The archive's share is kept in rows of its
// own, since it cannot be worked out again from D1.

/** New evaluations totalled in one transaction, during which D1 does nothing else. */
const STEP = 20_000;
/** A step ends early where its records' earlier attempts lie in more segments than this. */
const SEGMENTS_PER_STEP = 30;

const TOTALLED = sql.raw("(SELECT seq FROM stats_progress)");
/** The totals allow for attempts up to this seq. It is ahead of `TOTALLED` only after an import. */
const SEEN = sql.raw("(SELECT seen FROM stats_progress)");
const IS_LIVE_IN_STALE_DAY = sql`(e.segment IS NULL
  AND (e.rubric_id, ${DAY}) IN (SELECT rubric_id, day FROM stats_stale_days))`;

/** The attempts that a total allows for, and the status that each is taken to have. */
interface View {
  upTo: SQL;
  status: StatusOf;
}

const AS_TOTALLED: View = {
  upTo: SEEN,
  status: (alias) =>
    sql.raw(
      `coalesce((SELECT status FROM stats_changes WHERE seq = ${alias}.seq), ${alias}.status)`,
    ),
};

/** The evaluations that are in the totals, and are to be taken out and put in again. */
const CHANGED = sql`SELECT e.seq FROM stats_changes AS change
  CROSS JOIN evaluations AS e ON e.seq = change.seq
  WHERE (e.seq <= ${TOTALLED} OR e.segment IS NOT NULL) AND NOT ${IS_LIVE_IN_STALE_DAY}`;

function isNew(upTo: number): SQL {
  return sql`e.seq > ${TOTALLED} AND e.seq <= ${upTo} AND +e.segment IS NULL`;
}

function toBeAdded(upTo: number): SQL {
  return sql`SELECT e.seq FROM evaluations AS e WHERE ${isNew(upTo)}
    UNION ALL ${CHANGED}
    UNION ALL SELECT e.seq
    FROM stats_stale_days AS stale CROSS JOIN evaluations AS e INDEXED BY evaluations_by_rubric
    WHERE e.rubric_id = stale.rubric_id AND e.id >= ${idOfTime("unixepoch(stale.day)")} AND e.id < ${idOfTime("unixepoch(stale.day) + 86400")}
      AND e.seq <= ${TOTALLED} AND e.segment IS NULL`;
}

const IS_TRAFFIC = sql`e.major IS NOT NULL AND ${isOfKind({}, "e")}`;

/**
 * Notes as changed the attempts that may now count otherwise: a failure has got its verdict, an
 * earlier attempt has ended late, or a repeat has taken a withdrawn verdict's place.
 */
function noteDisplaced(upTo: number): SQL {
  return sql`
    WITH touched AS MATERIALIZED (
      SELECT e.rubric_id, e.subject_digest, e.record, e.subject_type, min(e.seq) AS seq,
        max(moved.lapsed) AS lapsed
      FROM (
        SELECT seq, false AS lapsed FROM evaluations WHERE seq > ${SEEN} AND seq <= ${upTo}
        UNION ALL SELECT seq, status NOT IN ('Pending', 'Draft') FROM stats_changes
      ) AS moved CROSS JOIN evaluations AS e ON e.seq = moved.seq
      WHERE ${IS_TRAFFIC} AND e.status <> 'Pending' AND EXISTS (
        SELECT 1 FROM ${SAME_RECORD} AND other.seq <> e.seq AND ${isOfKind({}, "other")})
      GROUP BY 1, 2, 3, 4
    )
    INSERT OR IGNORE INTO stats_changes (seq, status)
    SELECT other.seq, other.status FROM touched AS e CROSS JOIN ${SAME_RECORD}
      AND other.seq <= ${SEEN} AND ${isOfKind({}, "other")} AND +other.status <> 'Pending'
      AND (e.lapsed OR other.seq > e.seq OR NOT (${isJudged("other")}))`;
}

/**
 * Adds some evaluations' shares to the totals. `entries` gives, for each total, the rows that it
 * goes into as `archived` and its `sign` there. A criterion's totals are not split by judge, which
 * keeps a long history's rows few.
 */
function enter(seqs: SQL, { upTo, status }: View, entries: string): SQL {
  const source = withSource({
    rows: sql`(${seqs}) AS moved CROSS JOIN evaluations AS e ON e.seq = moved.seq WHERE ${IS_TRAFFIC}`,
    status,
    alike: sql`other.major = e.major AND ${isOfKind({}, "other")} AND +other.seq <= ${upTo}`,
    kind: {},
    groups: (["version", "evaluator", "model"] as const).map((column) => [
      ROLE[column],
      sql.raw(`+other.${column} IS e.${column}`),
    ]),
    columns: sql`json_array(e.rubric_id, e.major, placed.day, ${JUDGE}, placed.archived) AS part,
      json_array(e.rubric_id, e.major, placed.day, '', placed.archived) AS whole_day`,
    criteria: true,
  });
  return sql`${source}, ${totalsOfSource("whole_day")}, entries (archived, sign) AS (VALUES ${sql.raw(entries)})
    INSERT INTO stats_days (rubric_id, major, day, judge, archived, role, measure, size, total, squares)
    SELECT part ->> 0, part ->> 1, part ->> 2, part ->> 3, coalesce(archived, part ->> 4), role,
      measure, sign * size, sign * total, sign * squares
    FROM totals CROSS JOIN entries WHERE true
    ON CONFLICT DO UPDATE SET size = size + excluded.size, total = total + excluded.total,
      squares = squares + excluded.squares`;
}

/** For the transaction in which a segment's evaluations are archived, while they are still in D1. */
export function shiftTotals(segment: number): SQL[] {
  const moved = sql`evaluations AS e WHERE e.segment = ${segment}`;
  return [
    enter(sql`SELECT e.seq FROM ${moved}`, AS_TOTALLED, "(0, -1), (1, 1)"),
    sql`DELETE FROM stats_days WHERE size = 0
      AND (rubric_id, major, day) IN (SELECT DISTINCT e.rubric_id, e.major, ${DAY} FROM ${moved})`,
  ];
}

/**
 * Recalls the archived attempts at new evaluations' records, and the archived verdicts on content
 * that people are now labelling. They then stay in D1. Gives the seq up to which that is done.
 */
async function recallForNew(store: Store, upTo: number): Promise<number> {
  const rows = await db(store).all<ArchivedRow>(sql`
    SELECT e.seq, e.rubric_id, e.subject_digest, e.subject_type, e.record, e.evaluator_type
    FROM evaluations AS e WHERE ${isNew(upTo)} AND +e.subject_digest > ''
      AND (e.evaluator_type = 'Human' OR (SELECT 1 FROM ${SAME_RECORD} AND other.seq <= ${TOTALLED}
        AND +other.segment IS NULL ORDER BY other.seq DESC LIMIT 1) IS NULL)
    ORDER BY e.seq`);
  const termOf = (row: ArchivedRow): string =>
    row.evaluator_type === "Human" ? term("subject_digest", row.subject_digest) : recordTerm(row);
  const firsts = [...Map.groupBy(rows, termOf)];
  const terms = firsts.map(([one]) => one);
  const isForLabel = rows.some((row) => row.evaluator_type === "Human");
  const hits = (await locateEnds(store, terms, isForLabel ? 1 : 0)).sort((a, b) => a.at - b.at);
  const segments = new Set<number>();
  const beyond = hits.find(
    ({ at, segment }) => segments.add(segment).size > SEGMENTS_PER_STEP && at !== hits[0]?.at,
  );
  const end = beyond?.at ?? terms.length;
  await recallLocated(
    store,
    terms.slice(0, end),
    hits.filter(({ at }) => at < end),
  );
  return (firsts[end]?.[1][0]?.seq ?? upTo + 1) - 1;
}

interface Backlog {
  totalled: number;
  newest: number;
  stepEnd: number | null;
  changed: number;
  hasArchive: number;
}

/**
 * Takes one step, and says whether that brought the totals up to date. A step is one transaction
 * that reads its own starting point, so callers may overlap, and one that is cut short loses nothing.
 */
export async function totalSome(store: Store): Promise<boolean> {
  const backlog = await db(store).get<Backlog>(sql`
    SELECT ${TOTALLED} AS totalled,
      (SELECT coalesce(max(seq), 0) FROM evaluations) AS newest,
      (SELECT seq FROM evaluations WHERE seq > ${TOTALLED}
        ORDER BY seq LIMIT 1 OFFSET ${STEP - 1}) AS stepEnd,
      EXISTS (SELECT 1 FROM stats_changes) OR EXISTS (SELECT 1 FROM stats_stale_days) AS changed,
      EXISTS (SELECT 1 FROM archive_segments) AS hasArchive`);
  const { totalled, newest, stepEnd, changed } = backlog;
  if (newest <= totalled && !changed) return true;
  const upTo = backlog.hasArchive
    ? await recallForNew(store, stepEnd ?? newest)
    : (stepEnd ?? newest);
  const asNow = { upTo: sql`max(${SEEN}, ${upTo})`, status: CURRENT };
  await transact(store, [
    noteDisplaced(upTo),
    sql`DELETE FROM stats_days
      WHERE (rubric_id, day) IN (SELECT rubric_id, day FROM stats_stale_days) AND NOT archived`,
    enter(CHANGED, AS_TOTALLED, "(NULL, -1)"),
    enter(toBeAdded(upTo), asNow, "(NULL, 1)"),
    sql`DELETE FROM stats_changes`,
    sql`DELETE FROM stats_stale_days`,
    sql`UPDATE stats_progress SET seq = ${upTo}, seen = max(seen, ${upTo}) WHERE seq < ${upTo}`,
  ]);
  return upTo >= newest;
}

export async function catchUpStatistics(store: Store): Promise<void> {
  while (!(await totalSome(store)));
}

/** Makes sure that D1 has the archived evaluations that its live ones and its labels rest on. */
export async function recallForLive(store: Store): Promise<void> {
  if (await hasArchive(store)) await catchUpStatistics(store);
}
