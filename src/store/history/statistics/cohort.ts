import { type SQL, sql } from "drizzle-orm";
import { idAtTime } from "../../../core/ids.ts";
import type { Period } from "../../../core/periods.ts";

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

export function during(id: SQL, { from, to }: Period): SQL {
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
