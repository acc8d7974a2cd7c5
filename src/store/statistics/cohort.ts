import { type SQL, sql } from "drizzle-orm";
import { idAtTime } from "../../core/ids.ts";
import type { Period } from "../../core/periods.ts";

/** Evaluations whose scores can be compared: those of one major version, or of one draft. */
export interface Cohort extends Period {
  rubricId: string;
  major: number | null;
  versionId: string;
  agentId?: string;
  model?: string;
  metadata?: Record<string, string>;
}

// Every fragment in this folder calls the evaluations table `e`.
export const COUNTS_IN_STATISTICS = sql.raw("e.purpose NOT IN ('SelfCheck', 'Experiment')");
export const IS_JUDGED = sql.raw("+e.status = 'Submitted' AND NOT e.unjudged");

function allOf(conditions: (SQL | false)[]): SQL {
  return sql.join([sql`true`, ...conditions.filter((one) => one !== false)], sql` AND `);
}

function during(id: SQL, { from, to }: Period): SQL {
  return allOf([
    from !== undefined && sql`${id} >= ${idAtTime(from)}`,
    to !== undefined && sql`${id} < ${idAtTime(to)}`,
  ]);
}

/** What the rubric's index can decide alone. */
export function inReach(cohort: Cohort): SQL {
  const [tag] = Object.entries(cohort.metadata ?? {});
  const ids = tag
    ? sql`e.id IN (SELECT evaluation_id FROM evaluation_tags
        WHERE key = ${tag[0]} AND value = ${tag[1]} AND ${during(sql`evaluation_id`, cohort)})`
    : during(sql`e.id`, cohort);
  return sql`e.rubric_id = ${cohort.rubricId} AND ${ids}`;
}

/** The whole test, for a query that has reached its rows by some other index. */
export function belongs(cohort: Cohort): SQL {
  const { rubricId, major, versionId, agentId, model, metadata = {} } = cohort;
  return allOf([
    sql`+e.rubric_id = ${rubricId}`,
    COUNTS_IN_STATISTICS,
    during(sql`+e.id`, cohort),
    major === null ? sql`e.version_id = ${versionId}` : sql`e.major = ${major}`,
    agentId !== undefined && sql`+e.agent_id = ${agentId}`,
    model !== undefined && sql`+e.model = ${model}`,
    Object.keys(metadata).length > 0 &&
      sql`NOT EXISTS (SELECT 1 FROM json_each(${JSON.stringify(metadata)}) AS wanted
        WHERE wanted.value IS NOT ${metadataValue(sql`wanted.key`)})`,
  ]);
}

/** A FROM clause and its WHERE. */
export function rowsOf(cohort: Cohort): SQL {
  return sql`evaluations AS e INDEXED BY evaluations_by_rubric
    WHERE ${inReach(cohort)} AND ${belongs(cohort)}`;
}

/** An entry `tag` of `json_each(e.metadata)`, as the text that a filter would give. */
export const TAG_TEXT = sql.raw(
  "CAST(iif(tag.type IN ('true', 'false'), tag.type, tag.atom) AS TEXT)",
);

export function metadataValue(key: SQL | string): SQL {
  return sql`(SELECT ${TAG_TEXT} FROM json_each(e.metadata) AS tag WHERE tag.key = ${key})`;
}
