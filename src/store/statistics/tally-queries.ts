import { type SQL, sql } from "drizzle-orm";
import { LIMITS } from "../../core/limits.ts";
import { dayEnd, dayStart, type Period } from "../../core/periods.ts";
import type { Sums } from "../../stats/sums.ts";
import { type Alias, metadataValue } from "./cohort.ts";
import { DAY, FIRST_OF, figureColumns, JUDGE, MILLION, totalsOfSource } from "./measures.ts";
import { evaluationsOf, keptPart, type Population, standsForRecord } from "./population.ts";

export interface TallyRequest {
  population: Population;
  /** `day`, `judge`, `version`, `evaluator`, `model`, `agent` or `metadata.KEY`. */
  groupBy?: string;
  /** Whether to tally each criterion too. Not together with `groupBy`. */
  criteria?: boolean;
}

/** What every query here returns. The rows of one group and measure add up. */
export interface TallyRow extends Sums {
  part: string | null;
  measure: string;
  /** Whether these evaluations stand for their records, or are repeats. */
  first: number;
}

interface Grouping {
  value: (alias: Alias) => SQL;
  /** Whether a record counts once in each group. Otherwise the groups divide the whole. */
  apart?: boolean;
  /** Its value in the daily totals, where they have it. */
  kept?: SQL;
  bit?: number;
}

function byColumn(column: string): Grouping {
  return { value: (alias) => sql.raw(`+${alias}.${column}`), apart: true };
}

function byJudges(column: Exclude<keyof typeof FIRST_OF, "whole">): Grouping {
  return { ...byColumn(column), kept: sql.raw(`judge ->> '${column}'`), bit: FIRST_OF[column] };
}

const GROUPINGS = new Map<string | undefined, Grouping>([
  [undefined, { value: () => sql`NULL`, kept: sql`NULL` }],
  ["day", { value: () => DAY, kept: sql`day` }],
  ["judge", { value: () => JUDGE, kept: sql`judge` }],
  ["version", byJudges("version")],
  ["evaluator", byJudges("evaluator")],
  ["model", byJudges("model")],
  ["agent", byColumn("agent_id")],
]);

function groupingOf(groupBy: string | undefined): Grouping {
  const key = groupBy?.slice("metadata.".length) ?? "";
  return GROUPINGS.get(groupBy) ?? { value: (alias) => metadataValue(key, alias), apart: true };
}

const SUM = sql.raw(`(total / ${MILLION}.0)`);

/** Reads the evaluations themselves. A metadata key gives one group more than the limit at most. */
export function scanQuery({ population, groupBy, criteria }: TallyRequest): SQL {
  const { value, apart } = groupingOf(groupBy);
  const sameGroup = apart ? sql`${value("other")} IS ${value("e")}` : undefined;
  const commonest = sql`WHERE json_quote(part) IN (SELECT json_quote(part) FROM source
    GROUP BY part ORDER BY sum(first_of) DESC, part LIMIT ${LIMITS.statisticsGroups + 1})`;
  return sql`
    WITH source AS MATERIALIZED (
      SELECT 1 AS sign, e.status, ${value("e")} AS part, ${figureColumns(criteria === true)},
        ${standsForRecord(population, sameGroup)} AS first_of
      FROM ${evaluationsOf(population)}
    ), ${totalsOfSource("part")}
    SELECT part, measure, first_of AS first, sum(size) AS n, sum(total) / ${sql.raw(`${MILLION}.0`)} AS sum,
      sum(iif(cluster IS NULL, size, 1)) AS clusters,
      total(iif(cluster IS NULL, squares, ${SUM} * ${SUM})) AS totalSquares,
      total(iif(cluster IS NULL, ${SUM}, ${SUM} * size)) AS totalsBySize,
      sum(iif(cluster IS NULL, size, size * size)) AS sizeSquares
    FROM totals ${GROUPINGS.has(groupBy) ? sql`` : commonest} GROUP BY part, measure, first_of`;
}

/** Whole days come from the daily totals and the ends from a scan. Undefined where they cannot. */
export function rolledUpQueries(request: TallyRequest): SQL[] | undefined {
  const { rubricId, major, from, to, metadata = {}, ...rest } = keptPart(request.population);
  const { kept, bit = FIRST_OF.whole } = groupingOf(request.groupBy);
  const filters = [
    rest.agentId,
    rest.model,
    rest.purpose,
    rest.evaluator,
    ...Object.keys(metadata),
  ];
  const filtered = filters.some((filter) => filter !== undefined);
  const [first, end] = [from && dayEnd(from), to && dayStart(to)];
  if (!kept || filtered || major === null || (first && end && first >= end)) return undefined;
  const ends: Period[] = [
    { from, to: first },
    { from: end, to },
  ].filter((period) => Date.parse(period.from ?? "") < Date.parse(period.to ?? ""));
  return [
    sql`SELECT part, measure, first, size AS n, ${SUM} AS sum, size AS clusters,
        squares AS totalSquares, ${SUM} AS totalsBySize, size AS sizeSquares
      FROM (
        SELECT ${kept} AS part, measure, first_of & ${bit} > 0 AS first, sum(size) AS size,
          sum(total) AS total, total(squares) AS squares
        FROM stats_days
        WHERE rubric_id = ${rubricId} AND major = ${major}
          AND day >= ${first?.slice(0, 10) ?? ""} AND day < ${end?.slice(0, 10) ?? "never"}
          ${request.criteria ? sql`` : sql`AND judge <> ''`}
        GROUP BY 1, 2, 3)`,
    ...ends.map((period) =>
      scanQuery({ ...request, population: { ...request.population, ...period } }),
    ),
  ];
}
