import { type SQL, sql } from "drizzle-orm";
import { LIMITS } from "../../../core/limits.ts";
import { dayEnd, dayStart, type Period } from "../../../core/periods.ts";
import { addSums, NO_SUMS, type Sums } from "../../../stats/sums.ts";
import type { OverallMeasure, Tally } from "../../../stats/tally.ts";
import { transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { overlaps } from "../archive/segments.ts";
import { JUDGE, MILLION, ROLE, totalsOfSource, withSource } from "./measures.ts";
import { type PassedOverRow, passedOverQuery } from "./passed-over.ts";
import {
  type Alias,
  alikeIn,
  CURRENT,
  evaluationsOf,
  inReach,
  keptPart,
  metadataValue,
  type Population,
} from "./population.ts";
import { recallPopulations, searchFor } from "./reach-back.ts";
import { catchUpStatistics, recallForLive } from "./rollup.ts";

export interface TallyRequest {
  population: Population;
  /** `day`, `judge`, `version`, `evaluator`, `model`, `agent` or `metadata.KEY`. */
  groupBy?: string;
  /** Whether to tally each criterion too. Not together with `groupBy`. */
  criteria?: boolean;
}

/** What every query here returns. The rows of one group and measure add up. */
interface TallyRow extends Sums {
  part: string | null;
  measure: string;
  role: number;
}

interface Grouping {
  value: (alias: Alias) => SQL;
  /** Where a record counts once in each group, the bit that says so. Otherwise groups divide the whole. */
  bit?: number;
  /** Its value in the daily totals, where they have it. */
  kept?: SQL;
}

function byColumn(column: string, bit: number = ROLE.group): Grouping {
  return { value: (alias) => sql.raw(`+${alias}.${column}`), bit };
}

function byJudges(column: "version" | "evaluator" | "model"): Grouping {
  return { ...byColumn(column, ROLE[column]), kept: sql.raw(`judge ->> '${column}'`) };
}

const GROUPINGS = new Map<string | undefined, Grouping>([
  [undefined, { value: () => sql`NULL`, kept: sql`NULL` }],
  ["day", { value: () => sql`placed.day`, kept: sql`day` }],
  ["judge", { value: () => JUDGE, kept: sql`judge` }],
  ["version", byJudges("version")],
  ["evaluator", byJudges("evaluator")],
  ["model", byJudges("model")],
  ["agent", byColumn("agent_id")],
]);

function groupingOf(groupBy: string | undefined): Grouping {
  const key = groupBy?.slice("metadata.".length) ?? "";
  return GROUPINGS.get(groupBy) ?? { value: (alias) => metadataValue(key, alias), bit: ROLE.group };
}

/** The bit of a `role` that says that its evaluations count in a request's figures. */
function countingBit({ population, groupBy }: TallyRequest): number {
  return groupingOf(groupBy).bit ?? (population.once === "ever" ? ROLE.ever : ROLE.whole);
}

const SUM = sql.raw(`(total / ${MILLION}.0)`);

/** Reads the evaluations themselves. A metadata key gives one group more than the limit at most. */
function scanQuery({ population, groupBy, criteria }: TallyRequest): SQL {
  const { value, bit } = groupingOf(groupBy);
  const source = withSource({
    rows: evaluationsOf(population),
    status: CURRENT,
    alike: alikeIn(population),
    kind: population.once === "ever" ? population : undefined,
    groups: bit ? [[bit, sql`${value("other")} IS ${value("e")}`]] : [],
    columns: sql`${value("e")} AS part`,
    criteria: criteria === true,
  });
  const commonest = sql`WHERE json_quote(part) IN (SELECT json_quote(part) FROM source
    GROUP BY part ORDER BY sum(role & ${bit ?? 0} > 0) DESC, part LIMIT ${LIMITS.statisticsGroups + 1})`;
  return sql`${source}, ${totalsOfSource("part")}
    SELECT part, measure, role, sum(size) AS n, sum(total) / ${sql.raw(`${MILLION}.0`)} AS sum,
      sum(iif(cluster IS NULL, size, 1)) AS clusters,
      total(iif(cluster IS NULL, squares, ${SUM} * ${SUM})) AS totalSquares,
      total(iif(cluster IS NULL, ${SUM}, ${SUM} * size)) AS totalsBySize,
      sum(iif(cluster IS NULL, size, size * size)) AS sizeSquares
    FROM totals ${GROUPINGS.has(groupBy) ? sql`` : commonest} GROUP BY part, measure, role`;
}

interface TallyPlan {
  queries: SQL[];
  /** The populations whose evaluations the queries read one by one. */
  scanned: Population[];
}

/** Whole days come from the daily totals and the ends from a scan. Undefined where they cannot. */
function rolledUpPlan(request: TallyRequest): TallyPlan | undefined {
  const { rubricId, major, from, to, metadata = {}, ...rest } = keptPart(request.population);
  const { kept } = groupingOf(request.groupBy);
  const filters = [
    rest.agentId,
    rest.model,
    rest.purpose,
    rest.evaluator,
    ...Object.keys(metadata),
  ];
  const filtered = rest.once === "inPeriod" || filters.some((filter) => filter !== undefined);
  const [first, end] = [from && dayEnd(from), to && dayStart(to)];
  if (!kept || filtered || major === null || (first && end && first >= end)) return undefined;
  const ends: Period[] = [
    { from, to: first },
    { from: end, to },
  ].filter((period) => Date.parse(period.from ?? "") < Date.parse(period.to ?? ""));
  const scanned = ends.map((period) => ({ ...request.population, ...period }));
  const queries = [
    sql`SELECT part, measure, role, size AS n, ${SUM} AS sum, size AS clusters,
        squares AS totalSquares, ${SUM} AS totalsBySize, size AS sizeSquares
      FROM (
        SELECT ${kept} AS part, measure, role, sum(size) AS size,
          sum(total) AS total, total(squares) AS squares
        FROM stats_days
        WHERE rubric_id = ${rubricId} AND major = ${major}
          AND day >= ${first?.slice(0, 10) ?? ""} AND day < ${end?.slice(0, 10) ?? "never"}
          ${request.criteria ? sql`` : sql`AND judge <> ''`}
        GROUP BY 1, 2, 3)`,
    ...scanned.map((population) => scanQuery({ ...request, population })),
  ];
  return { queries, scanned };
}

/** How many evaluations one call reads. Past that, it reads the daily totals where it can. */
const SCANNED_ROWS = 6000;

/** A tally for each group. Without `groupBy` there is one, under null, or none at all. */
export type Tallies = Map<string | null, Tally>;

const STATUSES = ["judged", "unjudged", "failed"];

/** The measures that a row adds to when its evaluations do not count: their cost, and the number of repeats. */
function measuresBeside({ measure, role }: TallyRow): (OverallMeasure | false)[] {
  const isUnnamed = (role & ROLE.unnamed) > 0;
  if (measure === "cost") return [measure];
  if (STATUSES.includes(measure)) return [role !== ROLE.retry && "repeats", isUnnamed && "unnamed"];
  return [
    isUnnamed && measure === "score" && "unnamedScore",
    isUnnamed && measure === "pass" && "unnamedPass",
  ];
}

function talliesFrom(
  rows: readonly TallyRow[],
  bit: number,
  passedOver: readonly PassedOverRow[],
): Tallies {
  const tallies = new Map<string | null, Map<string, Sums>>();
  const add = (part: string | null, measure: string | false, sums: Sums): void => {
    if (!measure || sums.n === 0) return;
    const tally = tallies.get(part) ?? new Map<string, Sums>();
    tallies.set(part, tally.set(measure, addSums(tally.get(measure) ?? NO_SUMS, sums)));
  };
  for (const row of rows) {
    const measures = row.role & bit ? [row.measure] : measuresBeside(row);
    for (const measure of measures) add(row.part, measure, row);
  }
  for (const { part, placed, reason, count } of passedOver) {
    for (const group of placed ? [part] : tallies.keys())
      add(group, reason, { ...NO_SUMS, n: count });
  }
  return tallies;
}

/** Whether each request reaches the archive, or more than `most` evaluations. It reads indexes alone. */
async function exceed(
  store: Store,
  requests: readonly TallyRequest[],
  most: number,
): Promise<boolean[]> {
  const probes = await transact(
    store,
    requests.map(
      ({ population }) => sql`SELECT 1 WHERE EXISTS (
          SELECT 1 FROM archive_segments WHERE ${overlaps(searchFor(population)) ?? sql`true`})
        OR EXISTS (SELECT 1 FROM evaluations AS e INDEXED BY evaluations_by_rubric
          WHERE ${inReach(population)} LIMIT 1 OFFSET ${most})`,
    ),
  );
  return probes.map(({ results }) => results.length > 0);
}

/** Answers the requests, in order, from one snapshot. */
export async function readTallies(
  store: Store,
  requests: readonly TallyRequest[],
  scannedRows = SCANNED_ROWS,
): Promise<Tallies[]> {
  if (requests.length === 0) return [];
  const long = await exceed(store, requests, Math.floor(scannedRows / requests.length));
  const plans = requests.map((request, index) => {
    const rolledUp = long[index] ? rolledUpPlan(request) : undefined;
    const { queries, scanned } = rolledUp ?? {
      queries: [scanQuery(request)],
      scanned: [request.population],
    };
    return {
      rolledUp,
      scanned,
      bit: countingBit(request),
      queries: [passedOverQuery(request), ...queries],
    };
  });
  await (plans.some(({ rolledUp }) => rolledUp) ? catchUpStatistics : recallForLive)(store);
  const scanned = plans.flatMap((plan) => plan.scanned);
  await recallPopulations(store, scanned);
  const everyQuery = plans.flatMap((plan) => plan.queries);
  const replies = await transact(store, everyQuery);
  return plans.map(({ bit, queries }) => {
    const [passedOver, ...rows] = replies.splice(0, queries.length).map(({ results }) => results);
    return talliesFrom(rows.flat() as TallyRow[], bit, passedOver as PassedOverRow[]);
  });
}
