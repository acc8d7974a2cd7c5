import { type SQL, sql } from "drizzle-orm";
import type { Purpose } from "../../../api/evaluations.ts";
import { TRAFFIC_PURPOSES } from "../../../api/statistics.ts";
import { idAtTime } from "../../../core/ids.ts";
import { LIMITS } from "../../../core/limits.ts";
import { dayEnd, type Period } from "../../../core/periods.ts";
import { db } from "../../connection.ts";
import { readRetention } from "../../erasure/erasures.ts";
import type { Store } from "../../store.ts";

/** Evaluations whose scores can be compared: those of one major version, or of one draft. */
export interface Cohort extends Period {
  rubricId: string;
  major: number | null;
  versionId: string;
  agentId?: string;
  model?: string;
  metadata?: Record<string, string>;
}

/** Every query in this folder calls the evaluation in hand `e`, and one held against it `other`. */
export type Alias = "e" | "other";

export const IS_JUDGED = sql.raw("+e.status = 'Submitted' AND NOT e.unjudged");

export function allOf(conditions: (SQL | false | undefined)[]): SQL {
  return sql.join([sql`true`, ...conditions.filter((one): one is SQL => Boolean(one))], sql` AND `);
}

function during(id: SQL, { from, to }: Period): SQL {
  return allOf([
    from !== undefined && sql`${id} >= ${idAtTime(from)}`,
    to !== undefined && sql`${id} < ${idAtTime(to)}`,
  ]);
}

/** The part of a cohort's filter that an index decides, with no row read: its rubric, period and first tag. */
export function inReach(cohort: Cohort): SQL {
  const [tag] = Object.entries(cohort.metadata ?? {});
  const ids = tag
    ? sql`e.id IN (SELECT evaluation_id FROM evaluation_tags
        WHERE key = ${tag[0]} AND value = ${tag[1]} AND ${during(sql`evaluation_id`, cohort)})`
    : during(sql`e.id`, cohort);
  return sql`e.rubric_id = ${cohort.rubricId} AND ${ids}`;
}

/** The version and the filters, without the period. */
export function fits(cohort: Cohort, alias: Alias): SQL {
  const { major, versionId, agentId, model, metadata = {} } = cohort;
  const row = sql.raw(alias);
  return allOf([
    major === null ? sql`${row}.version_id = ${versionId}` : sql`${row}.major = ${major}`,
    agentId !== undefined && sql`+${row}.agent_id = ${agentId}`,
    model !== undefined && sql`+${row}.model = ${model}`,
    Object.keys(metadata).length > 0 &&
      sql`NOT EXISTS (SELECT 1 FROM json_each(${JSON.stringify(metadata)}) AS wanted
        WHERE wanted.value IS NOT ${metadataValue(sql`wanted.key`, alias)})`,
  ]);
}

/** The cohort's evaluations by any rater, without self-checks and experiments. It leaves the index to the query. */
export function belongs(cohort: Cohort): SQL {
  return allOf([
    sql`+e.rubric_id = ${cohort.rubricId} AND e.purpose NOT IN ('SelfCheck', 'Experiment')`,
    during(sql`+e.id`, cohort),
    fits(cohort, "e"),
  ]);
}

/** A FROM clause and its WHERE: the cohort's evaluations `e` that meet the condition. */
export function rowsOf(cohort: Cohort, condition: SQL = belongs(cohort)): SQL {
  return sql`evaluations AS e INDEXED BY evaluations_by_rubric
    WHERE ${inReach(cohort)} AND ${condition}`;
}

/** An entry `tag` of `json_each(e.metadata)`, as the text that a filter would give. */
export const TAG_TEXT = sql.raw(
  "CAST(iif(tag.type IN ('true', 'false'), tag.type, tag.atom) AS TEXT)",
);

export function metadataValue(key: SQL | string, alias: Alias): SQL {
  return sql`(SELECT ${TAG_TEXT} FROM json_each(${sql.raw(alias)}.metadata) AS tag
    WHERE tag.key = ${key})`;
}

// Who a figure counts. Statistics, drift, the review queue and calibration all ask here.

/** With neither field, the traffic: evaluations with a purpose in `TRAFFIC_PURPOSES`, not made by people. */
export interface Kind {
  purpose?: Purpose;
  evaluator?: string;
}

export interface Population extends Cohort, Kind {
  /** What retention has left from before this is no fair sample. */
  keptFrom?: string;
  /**
   * A record counts once in a major version. With `ever`, not if an earlier version judged it. With
   * `inPeriod`, once in the period, for a fixed set of inputs that is answered again and again.
   */
  once?: "ever" | "inPeriod";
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

/** The status that an evaluation is taken to have. The daily totals ask about earlier ones too. */
export type StatusOf = (alias: Alias) => SQL;
export const CURRENT: StatusOf = (alias) => sql.raw(`+${alias}.status`);

export function isJudged(alias: Alias, status = CURRENT): SQL {
  return sql`(${status(alias)} = 'Submitted' AND NOT ${sql.raw(alias)}.unjudged)`;
}

/** The status as an attempt: a failure that a retry has superseded still says when its record arrived. */
export function attemptStatus(alias: Alias, status = CURRENT): SQL {
  const wasFailure = sql.raw(`${alias}.subject_digest > '' AND ${alias}.results IS NULL`);
  return sql`iif(${status(alias)} = 'Superseded' AND ${wasFailure}, 'Failed', ${status(alias)})`;
}

/** Whether `e`'s record has an earlier attempt that meets the condition. Searching newest first finds one soonest. */
export function hasEarlier(condition: SQL): SQL {
  return sql`(SELECT 1 FROM ${SAME_RECORD} AND other.seq < e.seq AND ${condition}
    ORDER BY other.seq DESC LIMIT 1) IS NOT NULL`;
}

/** Whether `e` is the first attempt at its record among those `alike`. It places the record in time. */
export function isFirst(alike: SQL, status = CURRENT): SQL {
  const hasEnded = sql`IN ('Submitted', 'Failed')`;
  return sql`(${attemptStatus("e", status)} ${hasEnded}
    AND NOT ${hasEarlier(sql`${alike} AND ${attemptStatus("other", status)} ${hasEnded}`)})`;
}

/** For a first attempt, the `seq` of the record's first verdict, or its own while there is none. */
export function verdictOf(alike: SQL, status = CURRENT): SQL {
  return sql`iif(${isJudged("e", status)}, e.seq, coalesce(
    (SELECT other.seq FROM ${SAME_RECORD} AND other.seq > e.seq AND ${alike} AND ${isJudged("other", status)}
      ORDER BY other.seq LIMIT 1), e.seq))`;
}

/** The evaluations `other` among which a record counts once. */
export function alikeIn(population: Population): SQL {
  return allOf([
    fits(population, "other"),
    isOfKind(population, "other"),
    population.once === "inPeriod" && during(sql`+other.id`, keptPart(population)),
  ]);
}

/** Whether no other major version has judged the record before `e`. */
export function isNewToRubric(kind: Kind, status = CURRENT): SQL {
  const byAnother = sql`other.major <> e.major AND ${isOfKind(kind, "other")} AND ${isJudged("other", status)}`;
  return sql`NOT ${hasEarlier(byAnother)}`;
}

/** Where retention cuts the period short, if it does. */
export function cutAt(population: Pick<Population, "from" | "keptFrom">): string | undefined {
  const { from, keptFrom } = population;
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

/** A query for the `seq` of some records' verdicts, or of their failures where they have none. */
export function someRecords(population: Population, order: SQL, limit: number): SQL {
  const alike = alikeIn(population);
  const counts = allOf([isFirst(alike), population.once === "ever" && isNewToRubric(population)]);
  return sql`SELECT ${verdictOf(alike)} FROM ${evaluationsOf(population)} AND ${counts}
    ORDER BY ${order} LIMIT ${limit}`;
}

/** Where retention's removals end, or for a figure that rests on metadata, its erasures. */
export async function readKeptFrom(
  store: Store,
  metadataKeys: string[] = [],
): Promise<string | undefined> {
  const safe = metadataKeys.length > 0 ? (await readRetention(store)).safeMetadataKeys : [];
  const erased = sql`UNION ALL SELECT max(scope ->> 'eraseBefore') FROM erasures WHERE erased > 0`;
  const { time, archived } = await db(store).get<{ time: string | null; archived: number }>(sql`
    SELECT time, (SELECT total(count) FROM archive_segments
      WHERE last_id >= ${idOfTime("unixepoch(time)")} AND last_id < ${idOfTime("unixepoch(date(time)) + 86400")}) AS archived
    FROM (SELECT max(time) AS time FROM (
      SELECT max(scope ->> 'removeBefore') AS time FROM erasures WHERE removed > 0
      ${metadataKeys.every((key) => safe.includes(key)) ? sql`` : erased}))`);
  if (time === null) return undefined;
  // Part of a day cannot come from the daily totals, and every figure would have to recall it.
  return archived > LIMITS.archiveRecalled / 4 ? dayEnd(time) : time;
}

/** `idAtTime`, for an SQL expression in seconds. */
export function idOfTime(seconds: string): SQL {
  const time = `((${seconds}) * 1000)`;
  return sql.raw(`printf('%08x-%04x', ${time} >> 16, ${time} & 65535)`);
}
