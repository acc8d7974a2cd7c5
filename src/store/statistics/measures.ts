import { type SQL, sql } from "drizzle-orm";
import { COST_SCALE } from "../../stats/summary.ts";
import { POOLS } from "../../stats/sums.ts";

/** Totals are whole millionths, which is all the precision that a score has. */
export const MILLION = 1_000_000;
/** The cluster of what enters no interval: counts, costs and reused verdicts. */
export const UNCLUSTERED = -1;

/** All that made a verdict besides its subject, as the JSON of a `Judge`. */
export const JUDGE = sql.raw(`json_object(
  'version', e.version, 'evaluator', e.evaluator, 'model', e.model,
  'prompts', (SELECT group_concat(key || ' ' || (value ->> 'name') || '@' || (value ->> 'revision'), ', ')
    FROM json_each(e.prompts)),
  'fingerprint', e.fingerprint)`);

export const DAY = sql.raw("substr(e.created_at, 1, 10)");

const hexDigit = (place: number): string =>
  `instr('123456789abcdef', substr(e.subject_digest, ${place}, 1))`;
export const POOL = sql.raw(`(${hexDigit(-2)} * 16 + ${hexDigit(-1)}) % ${POOLS}`);

/** The columns that `totalsOfSource` reads, besides `sign`, `status` and `part`. */
export function figureColumns(cluster: SQL, criteria: boolean): SQL {
  return sql`iif(e.reused_from IS NULL, ${cluster}, ${sql.raw(`${UNCLUSTERED}`)}) AS cluster,
    e.reused_from IS NOT NULL AS reused, e.unjudged, e.score, e.passed, e.cost,
    ${sql.raw(criteria ? "e.results" : "NULL")} AS results`;
}

/**
 * Continues a WITH clause that has defined `source`. It defines `totals`: the `size` and `total`
 * of each measure, by `part` and cluster. A criterion's go under `criterionPart`.
 */
export function totalsOfSource(criterionPart: string): SQL {
  return sql.raw(`
    overall (measure) AS (VALUES ('score'), ('pass'), ('status'), ('cost')),
    contributions AS (
      SELECT part, sign,
        CASE
          WHEN measure <> 'status' THEN measure
          WHEN status = 'Failed' THEN 'failed'
          ELSE iif(unjudged, 'unjudged', 'judged')
        END AS measure,
        iif(measure IN ('score', 'pass'), cluster, ${UNCLUSTERED}) AS cluster,
        CASE
          WHEN measure = 'cost'
            THEN iif(status IN ('Pending', 'Draft'), NULL, cost * ${COST_SCALE})
          WHEN measure = 'status' THEN iif(status IN ('Submitted', 'Failed'), reused, NULL)
          WHEN status = 'Submitted' AND NOT unjudged THEN iif(measure = 'score', score, passed)
        END AS amount
      FROM source CROSS JOIN overall
      UNION ALL
      SELECT ${criterionPart}, sign, 'criterion:' || (value ->> 'key'), cluster, value ->> 'score'
      FROM source CROSS JOIN json_each(results, '$.criteria')
      WHERE status = 'Submitted' AND NOT unjudged
    ),
    totals AS MATERIALIZED (
      SELECT part, measure, cluster, sum(sign) AS size,
        sum(sign * CAST(round(amount * ${MILLION}) AS INTEGER)) AS total
      FROM contributions WHERE amount IS NOT NULL GROUP BY part, measure, cluster
    )`);
}
