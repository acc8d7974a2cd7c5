import { sql } from "drizzle-orm";
import { type Cluster, POOLS, pooledSums, subjectSums } from "../../stats/sums.ts";
import type { Measured, Tally } from "../../stats/tally.ts";
import type { Store } from "../store.ts";
import { inReach } from "./cohort.ts";
import { MILLION, UNCLUSTERED } from "./measures.ts";
import { catchUpStatistics } from "./rollup.ts";
import { rolledUpQueries, scanQuery, type TallyRequest, type TallyRow } from "./tally-queries.ts";

/** How many evaluations one call reads subject by subject. Past that, subjects are pooled. */
const EXACT_ROWS = 6000;

/** A tally for each group. Without `groupBy` there is one, under null, or none at all. */
export type Tallies = Map<string | null, Tally>;

function measuredFrom(rows: readonly TallyRow[], pooled: boolean): Measured {
  const clusters: Cluster[] = Array.from({ length: pooled ? POOLS : 0 }, () => ({
    size: 0,
    total: 0,
  }));
  const all = { size: 0, total: 0 };
  for (const row of rows) {
    for (const [cluster, size, total] of JSON.parse(row.pools) as [number, number, number][]) {
      all.size += size;
      all.total += total;
      const pool = pooled ? clusters[cluster] : undefined;
      if (pool) {
        pool.size += size;
        pool.total += total;
      } else if (cluster !== UNCLUSTERED) clusters.push({ size, total });
    }
  }
  const scaled = clusters.map(({ size, total }) => ({ size, total: total / MILLION }));
  return {
    n: all.size,
    total: all.total / MILLION,
    sums: (pooled ? pooledSums : subjectSums)(scaled),
  };
}

function talliesFrom(rows: readonly TallyRow[], pooled: boolean): Tallies {
  const tallies: Tallies = new Map();
  for (const [part, ofPart] of Map.groupBy(rows, (row) => row.part)) {
    const tally = new Map<string, Measured>();
    for (const [measure, ofMeasure] of Map.groupBy(ofPart, (row) => row.measure)) {
      const measured = measuredFrom(ofMeasure, pooled);
      if (measured.n > 0) tally.set(measure, measured);
    }
    if (tally.size > 0) tallies.set(part, tally);
  }
  return tallies;
}

/** Whether each request reaches more than `most` evaluations. It reads the index alone. */
async function exceed(
  store: Store,
  requests: readonly TallyRequest[],
  most: number,
): Promise<boolean[]> {
  const probes = await store.transact(
    requests.map(
      ({ cohort }) => sql`SELECT 1 FROM evaluations AS e INDEXED BY evaluations_by_rubric
        WHERE ${inReach(cohort)} LIMIT 1 OFFSET ${most}`,
    ),
  );
  return probes.map(({ results }) => results.length > 0);
}

/** Answers the requests, in order, from one snapshot. */
export async function readTallies(
  store: Store,
  requests: readonly TallyRequest[],
  exactRows = EXACT_ROWS,
): Promise<Tallies[]> {
  if (requests.length === 0) return [];
  const long = await exceed(store, requests, Math.floor(exactRows / requests.length));
  const plans = requests.map((request, index) => {
    const pooled = long[index] === true;
    const rolledUp = pooled ? rolledUpQueries(request) : undefined;
    return { pooled, rolledUp, queries: rolledUp ?? [scanQuery(request, pooled)] };
  });
  if (plans.some(({ rolledUp }) => rolledUp)) await catchUpStatistics(store);
  const replies = await store.transact(plans.flatMap(({ queries }) => queries));
  return plans.map(({ pooled, queries }) => {
    const rows = replies.splice(0, queries.length).flatMap(({ results }) => results as TallyRow[]);
    return talliesFrom(rows, pooled);
  });
}
