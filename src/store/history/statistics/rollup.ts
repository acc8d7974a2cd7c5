import { type SQL, sql } from "drizzle-orm";
import { db, transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { DAY, JUDGE, ROLE, totalsOfSource, withSource } from "./measures.ts";
import { isOfKind, OTHER_IS_JUDGED, SAME_RECORD } from "./population.ts";

/** New evaluations totalled in one transaction, during which D1 does nothing else. */
const STEP = 20_000;

const TOTALLED = sql.raw("(SELECT seq FROM stats_progress)");
const IN_STALE_DAY = sql`(e.rubric_id, ${DAY}) IN (SELECT rubric_id, day FROM stats_stale_days)`;

/** `idAtTime`, for the midnight `days` after that of a stale day. */
function idAtMidnight(days: number): SQL {
  const time = `((unixepoch(stale.day) + ${days} * 86400) * 1000)`;
  return sql.raw(`printf('%08x-%04x', ${time} >> 16, ${time} & 65535)`);
}

/** Which evaluations to add and which to take back, each under a status. */
function movements(upTo: number): SQL {
  const changed = sql`stats_changes AS change CROSS JOIN evaluations AS e ON e.seq = change.seq
    WHERE NOT ${IN_STALE_DAY}`;
  return sql`
    SELECT seq, 1 AS sign, status FROM evaluations WHERE seq > ${TOTALLED} AND seq <= ${upTo}
    UNION ALL SELECT e.seq, -1, change.status FROM ${changed}
    UNION ALL SELECT e.seq, 1, e.status FROM ${changed}
    UNION ALL SELECT e.seq, 1, e.status
    FROM stats_stale_days AS stale CROSS JOIN evaluations AS e INDEXED BY evaluations_by_rubric
    WHERE e.rubric_id = stale.rubric_id AND e.id >= ${idAtMidnight(0)} AND e.id < ${idAtMidnight(1)}
      AND e.seq <= ${TOTALLED}`;
}

const IS_TRAFFIC = sql`e.major IS NOT NULL AND ${isOfKind({}, "e")}`;
const IS_ALIKE = sql`other.major = e.major AND ${isOfKind({}, "other")}`;

/**
 * Marks the days on which a record may now count otherwise: a failure has got its verdict, an
 * earlier attempt has ended late, or a repeat has taken a withdrawn verdict's place.
 */
function markDisplaced(upTo: number): SQL {
  return sql`
    WITH touched AS MATERIALIZED (
      SELECT e.rubric_id, e.subject_digest, e.record, e.subject_type, min(e.seq) AS seq,
        max(moved.lapsed) AS lapsed
      FROM (
        SELECT seq, false AS lapsed FROM evaluations WHERE seq > ${TOTALLED} AND seq <= ${upTo}
        UNION ALL SELECT seq, status NOT IN ('Pending', 'Draft') FROM stats_changes
      ) AS moved CROSS JOIN evaluations AS e ON e.seq = moved.seq
      WHERE ${IS_TRAFFIC} AND e.status <> 'Pending' AND EXISTS (
        SELECT 1 FROM ${SAME_RECORD} AND other.seq <> e.seq AND ${isOfKind({}, "other")})
      GROUP BY 1, 2, 3, 4
    )
    INSERT OR IGNORE INTO stats_stale_days (rubric_id, day)
    SELECT other.rubric_id, substr(other.created_at, 1, 10) FROM touched AS e CROSS JOIN ${SAME_RECORD}
      AND other.seq <= ${TOTALLED} AND ${isOfKind({}, "other")} AND +other.status <> 'Pending'
      AND (e.lapsed OR other.seq > e.seq OR NOT (${OTHER_IS_JUDGED}))`;
}

/** A criterion's totals are not split by judge, which keeps a long history's rows few. */
function mergeIntoDays(upTo: number): SQL {
  const source = withSource({
    rows: sql`(${movements(upTo)}) AS moved CROSS JOIN evaluations AS e ON e.seq = moved.seq
      WHERE ${IS_TRAFFIC}`,
    sign: sql`moved.sign`,
    status: sql`moved.status`,
    alike: IS_ALIKE,
    kind: {},
    groups: (["version", "evaluator", "model"] as const).map((column) => [
      ROLE[column],
      sql.raw(`+other.${column} IS e.${column}`),
    ]),
    columns: sql`json_array(e.rubric_id, e.major, placed.day, ${JUDGE}) AS part,
      json_array(e.rubric_id, e.major, placed.day, '') AS whole_day`,
    criteria: true,
  });
  return sql`${source}, ${totalsOfSource("whole_day")}
    INSERT INTO stats_days (rubric_id, major, day, judge, role, measure, size, total, squares)
    SELECT part ->> 0, part ->> 1, part ->> 2, part ->> 3, role, measure, size, total, squares
    FROM totals WHERE true
    ON CONFLICT DO UPDATE SET size = size + excluded.size, total = total + excluded.total,
      squares = squares + excluded.squares`;
}

interface Backlog {
  totalled: number;
  newest: number;
  stepEnd: number | null;
  changed: number;
}

/**
 * Brings the daily totals up to date. Each step is one transaction that reads its own starting
 * point, so callers may overlap, and one that is cut short loses nothing.
 */
export async function catchUpStatistics(store: Store): Promise<void> {
  for (;;) {
    const { totalled, newest, stepEnd, changed } = await db(store).get<Backlog>(sql`
      SELECT ${TOTALLED} AS totalled,
        (SELECT coalesce(max(seq), 0) FROM evaluations) AS newest,
        (SELECT seq FROM evaluations WHERE seq > ${TOTALLED}
          ORDER BY seq LIMIT 1 OFFSET ${STEP - 1}) AS stepEnd,
        EXISTS (SELECT 1 FROM stats_changes) OR EXISTS (SELECT 1 FROM stats_stale_days) AS changed`);
    if (newest <= totalled && !changed) return;
    const upTo = stepEnd ?? newest;
    await transact(store, [
      markDisplaced(upTo),
      sql`DELETE FROM stats_days
        WHERE (rubric_id, day) IN (SELECT rubric_id, day FROM stats_stale_days)`,
      mergeIntoDays(upTo),
      sql`DELETE FROM stats_changes`,
      sql`DELETE FROM stats_stale_days`,
      sql`UPDATE stats_progress SET seq = ${upTo} WHERE seq < ${upTo}`,
    ]);
    if (stepEnd === null) return;
  }
}
