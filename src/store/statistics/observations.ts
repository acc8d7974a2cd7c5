import { sql } from "drizzle-orm";
import type { Observation } from "../../stats/drift-slices.ts";
import type { Store } from "../store.ts";
import { type Cohort, IS_JUDGED, rowsOf, TAG_TEXT } from "./cohort.ts";
import { JUDGE } from "./measures.ts";

const SAMPLE_SIZE = 2000;
/** A longer value is prose or an address, and no slice of the traffic. */
const LONGEST_TAG = 100;

/**
 * A sample of a cohort's scores, on one criterion or (null) overall. It takes the lowest digests,
 * which is as good as random and draws the same subjects from any two cohorts that share them.
 */
export async function sampleObservations(
  { db }: Store,
  cohort: Cohort,
  criterion: string | null,
): Promise<Observation[]> {
  const score =
    criterion === null
      ? sql`e.score`
      : sql`(SELECT value ->> 'score' FROM json_each(e.results, '$.criteria')
          WHERE value ->> 'key' = ${criterion})`;
  type Row = Omit<Observation, "score" | "tags"> & { score: number | null; tags: string };
  const rows = await db.all<Row>(sql`
    SELECT e.id AS evaluationId, e.subject_type AS subjectType, e.subject_id AS subjectId,
      e.subject_digest AS digest, ${JUDGE} AS judge, ${score} AS score,
      (SELECT json_group_array(json_array(tag.key, ${TAG_TEXT})) FROM json_each(e.metadata) AS tag
        WHERE length(tag.atom) <= ${LONGEST_TAG}) AS tags
    FROM evaluations AS e WHERE e.seq IN (
      SELECT e.seq FROM ${rowsOf(cohort)} AND ${IS_JUDGED} AND e.reused_from IS NULL
      ORDER BY e.subject_digest LIMIT ${SAMPLE_SIZE})`);
  return rows.flatMap(({ score, tags, ...row }) =>
    score === null ? [] : { ...row, score, tags: JSON.parse(tags) },
  );
}
