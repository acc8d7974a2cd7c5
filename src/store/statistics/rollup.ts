import { type SQL, sql } from "drizzle-orm";
import type { Store } from "../store.ts";
import { COUNTS_IN_STATISTICS } from "./cohort.ts";
import { DAY, figureColumns, JUDGE, POOL, totalsOfSource } from "./measures.ts";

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

/** A criterion's totals are not split by judge, which keeps a long history's rows few. */
function mergeIntoDays(upTo: number): SQL {
  return sql`
    WITH source AS MATERIALIZED (
      SELECT moved.sign, moved.status, ${figureColumns(POOL, true)},
        json_array(e.rubric_id, e.major, ${DAY}, ${JUDGE}) AS part,
        json_array(e.rubric_id, e.major, ${DAY}, '') AS whole_day
      FROM (${movements(upTo)}) AS moved CROSS JOIN evaluations AS e ON e.seq = moved.seq
      WHERE e.major IS NOT NULL AND ${COUNTS_IN_STATISTICS}
    ), ${totalsOfSource("whole_day")},
    merged AS (
      SELECT part, measure, cluster, sum(size) AS size, sum(total) AS total FROM (
        SELECT * FROM totals
        UNION ALL
        SELECT part, touched.measure, value ->> 0, value ->> 1, value ->> 2
        FROM (SELECT DISTINCT part, measure FROM totals) AS touched
        CROSS JOIN stats_days AS kept
          ON (kept.rubric_id, kept.major, kept.day, kept.judge, kept.measure)
            = (part ->> 0, part ->> 1, part ->> 2, part ->> 3, touched.measure)
        CROSS JOIN json_each(kept.pools)
      ) GROUP BY part, measure, cluster
    )
    INSERT INTO stats_days (rubric_id, major, day, judge, measure, pools)
    SELECT part ->> 0, part ->> 1, part ->> 2, part ->> 3, measure,
      json_group_array(json_array(cluster, size, total))
    FROM merged WHERE true GROUP BY part, measure
    ON CONFLICT DO UPDATE SET pools = excluded.pools`;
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
    const { totalled, newest, stepEnd, changed } = await store.db.get<Backlog>(sql`
      SELECT ${TOTALLED} AS totalled,
        (SELECT coalesce(max(seq), 0) FROM evaluations) AS newest,
        (SELECT seq FROM evaluations WHERE seq > ${TOTALLED}
          ORDER BY seq LIMIT 1 OFFSET ${STEP - 1}) AS stepEnd,
        EXISTS (SELECT 1 FROM stats_changes) OR EXISTS (SELECT 1 FROM stats_stale_days) AS changed`);
    if (newest <= totalled && !changed) return;
    const upTo = stepEnd ?? newest;
    await store.transact([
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
