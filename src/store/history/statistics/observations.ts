import { type SQL, sql } from "drizzle-orm";
import type { Observation } from "../../../stats/drift-cause.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { recallAbout } from "../archive/recall.ts";
import { JUDGE } from "./measures.ts";
import { evaluationsOf, IS_JUDGED, type Population, someRecords, TAG_TEXT } from "./population.ts";
import { recallForNewest, recallForSample } from "./reach-back.ts";

const SAMPLE_SIZE = 2000;
const NEWEST_ASKED = 200;
/** A longer metadata value is prose or an address, which is no use for slicing the traffic. */
const LONGEST_TAG = 100;

/** A sample of records' scores, on one criterion or (null) overall, drawn by the random end of their ids. */
export async function sampleRecords(
  store: Store,
  population: Population,
  criterion: string | null,
): Promise<Observation[]> {
  await recallForSample(store, population, SAMPLE_SIZE);
  return observe(store, someRecords(population, sql`substr(e.id, -8)`, SAMPLE_SIZE), criterion);
}

/** A sample of verdicts, repeats included. Taking the lowest digests picks the same content in any two populations. */
export async function sampleContents(
  store: Store,
  population: Population,
  criterion: string | null,
): Promise<Observation[]> {
  await recallForSample(store, population, SAMPLE_SIZE);
  const rows = sql`SELECT e.seq FROM ${evaluationsOf(population)} AND ${IS_JUDGED} AND e.reused_from IS NULL
    ORDER BY e.subject_digest LIMIT ${SAMPLE_SIZE}`;
  return observe(store, rows, criterion);
}

/** The share of a population's newest records whose id has had other content. */
export async function revisedShare(store: Store, population: Population): Promise<number> {
  const newest = sql`evaluations AS e WHERE e.seq IN (${someRecords(population, sql`e.id DESC`, NEWEST_ASKED)})`;
  await recallForNewest(store, population, NEWEST_ASKED);
  await recallAbout(
    store,
    "subject_id",
    sql`SELECT subject_id FROM ${newest} AND subject_id <> subject_digest`,
  );
  const { share } = await db(store).get<{ share: number | null }>(sql`
    SELECT avg(EXISTS (
      SELECT 1 FROM evaluations AS other INDEXED BY evaluations_by_subject
      WHERE other.subject_id = e.subject_id AND other.id < e.id AND +other.rubric_id = e.rubric_id
        AND +other.subject_type = e.subject_type AND +other.subject_digest <> e.subject_digest
        AND e.subject_id <> e.subject_digest)) AS share
    FROM ${newest}`);
  return share ?? 0;
}

async function observe(
  store: Store,
  chosen: SQL,
  criterion: string | null,
): Promise<Observation[]> {
  const score =
    criterion === null
      ? sql`e.score`
      : sql`(SELECT value ->> 'score' FROM json_each(e.results, '$.criteria')
          WHERE value ->> 'key' = ${criterion})`;
  type Row = Omit<Observation, "score" | "tags"> & { score: number | null; tags: string };
  const rows = await db(store).all<Row>(sql`
    SELECT e.id AS evaluationId, e.subject_type AS subjectType, e.subject_id AS subjectId,
      e.subject_digest AS digest, ${JUDGE} AS judge, ${score} AS score,
      (SELECT json_group_array(json_array(tag.key, ${TAG_TEXT})) FROM json_each(e.metadata) AS tag
        WHERE length(tag.atom) <= ${LONGEST_TAG}) AS tags
    FROM evaluations AS e WHERE e.seq IN (${chosen}) AND ${IS_JUDGED}`);
  return rows.flatMap(({ score, tags, ...row }) =>
    score === null ? [] : { ...row, score, tags: JSON.parse(tags) },
  );
}
