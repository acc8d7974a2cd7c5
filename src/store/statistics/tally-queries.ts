import { type SQL, sql } from "drizzle-orm";
import { LIMITS } from "../../core/limits.ts";
import { dayEnd, dayStart, type Period } from "../../core/periods.ts";
import { type Cohort, metadataValue, rowsOf } from "./cohort.ts";
import { DAY, figureColumns, JUDGE, POOL, totalsOfSource } from "./measures.ts";

export interface TallyRequest {
  cohort: Cohort;
  /** `day`, `judge`, `version`, `evaluator`, `model`, `agent` or `metadata.KEY`. */
  groupBy?: string;
  /** Whether to tally each criterion too. Not together with `groupBy`. */
  criteria?: boolean;
}

/** What every query here returns. `pools` is the JSON of `[cluster, size, total]` triples. */
export interface TallyRow {
  part: string | null;
  measure: string;
  pools: string;
}

/** Each grouping's value in an evaluation, and in the daily totals where they have it. */
const GROUPINGS = new Map<string | undefined, { scanned: SQL; kept?: SQL }>([
  [undefined, { scanned: sql`NULL`, kept: sql`NULL` }],
  ["day", { scanned: DAY, kept: sql`day` }],
  ["judge", { scanned: JUDGE, kept: sql`judge` }],
  ["version", { scanned: sql`e.version`, kept: sql`judge ->> 'version'` }],
  ["evaluator", { scanned: sql`e.evaluator`, kept: sql`judge ->> 'evaluator'` }],
  ["model", { scanned: sql`e.model`, kept: sql`judge ->> 'model'` }],
  ["agent", { scanned: sql`e.agent_id` }],
]);

/** Reads the evaluations themselves. A metadata key gives one group more than the limit at most. */
export function scanQuery({ cohort, groupBy, criteria }: TallyRequest, pooled: boolean): SQL {
  const known = GROUPINGS.get(groupBy)?.scanned;
  const part = known ?? metadataValue(groupBy?.slice("metadata.".length) ?? "");
  const commonest = sql`WHERE json_quote(part) IN (SELECT json_quote(part) FROM source
    GROUP BY part ORDER BY count(*) DESC, part LIMIT ${LIMITS.statisticsGroups + 1})`;
  return sql`
    WITH source AS MATERIALIZED (
      SELECT 1 AS sign, e.status, ${part} AS part,
        ${figureColumns(pooled ? POOL : sql`e.subject_digest`, criteria === true)}
      FROM ${rowsOf(cohort)}
    ), ${totalsOfSource("part")}
    SELECT part, measure,
      json_group_array(json_array(iif(typeof(cluster) = 'text', 0, cluster), size, total)) AS pools
    FROM totals ${known ? sql`` : commonest} GROUP BY part, measure`;
}

/** Whole days come from the daily totals and the ends from a scan. Undefined where they cannot. */
export function rolledUpQueries(request: TallyRequest): SQL[] | undefined {
  const { rubricId, major, from, to, agentId, model, metadata = {} } = request.cohort;
  const part = GROUPINGS.get(request.groupBy)?.kept;
  const filtered = agentId !== undefined || model !== undefined || Object.keys(metadata).length > 0;
  const [first, end] = [from && dayEnd(from), to && dayStart(to)];
  if (!part || filtered || major === null || (first && end && first >= end)) return undefined;
  const ends: Period[] = [
    { from, to: first },
    { from: end, to },
  ].filter((period) => Date.parse(period.from ?? "") < Date.parse(period.to ?? ""));
  return [
    sql`SELECT ${part} AS part, measure, pools FROM stats_days
      WHERE rubric_id = ${rubricId} AND major = ${major}
        AND day >= ${first?.slice(0, 10) ?? ""} AND day < ${end?.slice(0, 10) ?? "never"}
        ${request.criteria ? sql`` : sql`AND judge <> ''`}`,
    ...ends.map((period) =>
      scanQuery({ ...request, cohort: { ...request.cohort, ...period } }, true),
    ),
  ];
}
