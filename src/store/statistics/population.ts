// Who a figure counts. Statistics, drift, the review queue and calibration all ask here.
import { type SQL, sql } from "drizzle-orm";
import type { Purpose } from "../../api/evaluations.ts";
import { TRAFFIC_PURPOSES } from "../../api/population.ts";
import { readRetention } from "../erasure/erasures.ts";
import type { Store } from "../store.ts";
import { type Alias, allOf, type Cohort, fits, rowsOf } from "./cohort.ts";

/** With neither, the traffic: what was judged in earnest, and not by people. */
export interface Kind {
  purpose?: Purpose;
  evaluator?: string;
}

export interface Population extends Cohort, Kind {
  /** What retention has left from before this is no fair sample. */
  keptFrom?: string;
}

export function isOfKind({ purpose, evaluator }: Kind, alias: Alias): SQL {
  const row = sql.raw(alias);
  const purposes = (purpose ? [purpose] : TRAFFIC_PURPOSES).map((one) => `'${one}'`);
  const byWhom =
    evaluator === undefined
      ? sql`${row}.evaluator_type <> 'Human'`
      : sql`+${row}.evaluator = ${evaluator} COLLATE NOCASE`;
  return sql`${row}.purpose IN (${sql.raw(purposes.join())}) AND ${byWhom}`;
}

/** The evaluations `other` that are about the same record as `e`, `e` among them. */
export const SAME_RECORD = sql.raw(`evaluations AS other INDEXED BY evaluations_shuffled
  WHERE other.rubric_id = e.rubric_id AND other.subject_digest = e.subject_digest
    AND other.subject_digest > '' AND other.record = e.record
    AND +other.subject_type = e.subject_type`);

/**
 * Whether `e` stands for its record among the evaluations that are `alike`. The first verdict does,
 * or while there is none, the first failure.
 */
export function isFirst(alike: SQL, status: SQL = sql`e.status`): SQL {
  const isJudged = sql`${status} = 'Submitted' AND NOT e.unjudged`;
  const otherIsJudged = sql`+other.status = 'Submitted' AND NOT other.unjudged`;
  // Looking back from `e` finds a rival at once, however often the record has been judged.
  const earlier = sql`(SELECT 1 FROM ${SAME_RECORD} AND other.seq < e.seq AND ${alike}
    AND iif(${isJudged}, ${otherIsJudged}, +other.status IN ('Submitted', 'Failed'))
    ORDER BY other.seq DESC LIMIT 1)`;
  return sql`CASE
    WHEN ${status} NOT IN ('Submitted', 'Failed') OR ${earlier} THEN false
    WHEN ${isJudged} THEN true
    ELSE NOT EXISTS (
      SELECT 1 FROM ${SAME_RECORD} AND other.seq > e.seq AND ${alike} AND ${otherIsJudged})
  END`;
}

/** The period plays no part: a record that was judged before it is not judged first within it. */
export function standsForRecord(population: Population, sameGroup?: SQL): SQL {
  return isFirst(allOf([fits(population, "other"), isOfKind(population, "other"), sameGroup]));
}

/** Where retention cuts the period short, if it does. */
export function cutAt({
  from,
  keptFrom,
}: Pick<Population, "from" | "keptFrom">): string | undefined {
  return from && keptFrom && Date.parse(from) >= Date.parse(keptFrom) ? undefined : keptFrom;
}

/** The same population, in the part of its period that retention has left whole. */
export function keptPart(population: Population): Population {
  return { ...population, from: cutAt(population) ?? population.from };
}

/** A FROM clause and its WHERE: every evaluation of the population, repeats too. */
export function evaluationsOf(population: Population): SQL {
  return rowsOf(keptPart(population), allOf([fits(population, "e"), isOfKind(population, "e")]));
}

/** The same, with one evaluation for each record. */
export function recordsOf(population: Population): SQL {
  return sql`${evaluationsOf(population)} AND ${standsForRecord(population)}`;
}

/** Where retention's removals end, or for a figure that rests on metadata, its erasures. */
export async function readKeptFrom(
  store: Store,
  metadataKeys: string[] = [],
): Promise<string | undefined> {
  const safe = metadataKeys.length > 0 ? (await readRetention(store)).safeMetadataKeys : [];
  const erased = sql`UNION ALL SELECT max(scope ->> 'eraseBefore') FROM erasures WHERE erased > 0`;
  const { time } = await store.db.get<{ time: string | null }>(sql`
    SELECT max(time) AS time FROM (
      SELECT max(scope ->> 'removeBefore') AS time FROM erasures WHERE removed > 0
      ${metadataKeys.every((key) => safe.includes(key)) ? sql`` : erased})`);
  return time ?? undefined;
}
