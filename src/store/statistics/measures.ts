import { type SQL, sql } from "drizzle-orm";
import { COST_SCALE } from "../../stats/summary.ts";

/** Totals are whole millionths, which is all the precision that a score has, and subtract exactly. */
export const MILLION = 1_000_000;

/** All that made a verdict besides its subject, as the JSON of a `Judge`. */
export const JUDGE = sql.raw(`json_object(
  'version', e.version, 'evaluator', e.evaluator, 'model', e.model,
  'prompts', (SELECT group_concat(key || ' ' || (value ->> 'name') || '@' || (value ->> 'revision'), ', ')
    FROM json_each(e.prompts)),
  'fingerprint', e.fingerprint)`);

export const DAY = sql.raw("substr(e.created_at, 1, 10)");

/** The bits of `first_of`: a record counts once in the whole, and once in each group that judged it. */
export const FIRST_OF = { whole: 1, version: 2, evaluator: 4, model: 8 } as const;

/** The columns that `totalsOfSource` reads, besides `sign`, `status`, `part` and `first_of`. */
export function figureColumns(criteria: boolean): SQL {
  // A suite asks the same of the product on every run, so a case's verdicts are not independent.
  return sql`iif(e.purpose = 'Test', coalesce(e.context_id, e.subject_digest), NULL) AS cluster,
    e.reused_from IS NOT NULL AS reused, e.record = '' AS unnamed, e.unjudged, e.score, e.passed,
    e.cost, ${sql.raw(criteria ? "e.results" : "NULL")} AS results`;
}

/**
 * Continues a WITH clause that has defined `source`. It defines `totals`: the `size`, `total` and
 * `squares` of each measure, by `part`, `first_of` and cluster. A criterion's go under
 * `criterionPart`.
 */
export function totalsOfSource(criterionPart: string): SQL {
  return sql.raw(`
    overall (measure) AS (VALUES ('score'), ('pass'), ('status'), ('unnamed'), ('cost')),
    contributions AS (
      SELECT part, first_of, sign, cluster,
        CASE
          WHEN measure <> 'status' THEN measure
          WHEN status = 'Failed' THEN 'failed'
          ELSE iif(unjudged, 'unjudged', 'judged')
        END AS measure,
        CASE
          WHEN measure = 'cost'
            THEN iif(status IN ('Pending', 'Draft'), NULL, cost * ${COST_SCALE})
          WHEN status NOT IN ('Submitted', 'Failed') THEN NULL
          WHEN measure = 'status' THEN reused
          WHEN measure = 'unnamed' THEN iif(unnamed AND first_of % 2 = 0, 0, NULL)
          WHEN status = 'Submitted' AND NOT unjudged THEN iif(measure = 'score', score, passed)
        END AS amount
      FROM source CROSS JOIN overall
      UNION ALL
      SELECT ${criterionPart}, first_of, sign, cluster, 'criterion:' || (value ->> 'key'),
        value ->> 'score'
      FROM source CROSS JOIN json_each(results, '$.criteria')
      WHERE status = 'Submitted' AND NOT unjudged AND first_of % 2 = 1
    ),
    totals AS (
      SELECT part, first_of, measure, cluster, sum(sign) AS size,
        sum(sign * CAST(round(amount * ${MILLION}) AS INTEGER)) AS total,
        total(sign * amount * amount) AS squares
      FROM contributions WHERE amount IS NOT NULL GROUP BY part, first_of, measure, cluster
    )`);
}
