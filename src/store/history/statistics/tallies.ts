import { sql } from "drizzle-orm";
import { addSums, NO_SUMS, type Sums } from "../../../stats/sums.ts";
import type { OverallMeasure, Tally } from "../../../stats/tally.ts";
import { transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { overlaps } from "../archive/segments.ts";
import { inReach } from "./cohort.ts";
import { ROLE } from "./measures.ts";
import { type PassedOverRow, passedOverQuery } from "./passed-over.ts";
import { recallPopulations, searchFor } from "./reach-back.ts";
import { catchUpStatistics, recallForLive } from "./rollup.ts";
import {
  countingBit,
  rolledUpPlan,
  scanQuery,
  type TallyRequest,
  type TallyRow,
} from "./tally-queries.ts";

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
  await recallPopulations(
    store,
    plans.flatMap(({ scanned }) => scanned),
  );
  const replies = await transact(
    store,
    plans.flatMap(({ queries }) => queries),
  );
  return plans.map(({ bit, queries }) => {
    const [passedOver, ...rows] = replies.splice(0, queries.length).map(({ results }) => results);
    return talliesFrom(rows.flat() as TallyRow[], bit, passedOver as PassedOverRow[]);
  });
}
