import { type SQL, sql } from "drizzle-orm";
import type { Observation } from "../../stats/drift-slices.ts";
import type { Store } from "../store.ts";
import { IS_JUDGED, TAG_TEXT } from "./cohort.ts";
import { JUDGE } from "./measures.ts";
import { evaluationsOf, type Population, recordsOf } from "./population.ts";

const SAMPLE_SIZE = 2000;
/** A longer value is prose or an address, and no slice of the traffic. */
const LONGEST_TAG = 100;

/** A random sample of records' scores, on one criterion or (null) overall. Ids end at random. */
export function sampleRecords(
  store: Store,
  population: Population,
  criterion: string | null,
): Promise<Observation[]> {
  const rows = sql`${recordsOf(population)} AND ${IS_JUDGED} ORDER BY substr(e.id, -8)`;
  return observe(store, rows, criterion);
}

/** Repeats too. The lowest digests draw the same content from any two populations that share it. */
export function sampleContents(
  store: Store,
  population: Population,
  criterion: string | null,
): Promise<Observation[]> {
  const rows = sql`${evaluationsOf(population)} AND ${IS_JUDGED} AND e.reused_from IS NULL
    ORDER BY e.subject_digest`;
  return observe(store, rows, criterion);
}

async function observe(
  { db }: Store,
  ordered: SQL,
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
    FROM evaluations AS e WHERE e.seq IN (SELECT e.seq FROM ${ordered} LIMIT ${SAMPLE_SIZE})`);
  return rows.flatMap(({ score, tags, ...row }) =>
    score === null ? [] : { ...row, score, tags: JSON.parse(tags) },
  );
}
