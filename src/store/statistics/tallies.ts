import { sql } from "drizzle-orm";
import { addSums, NO_SUMS, type Sums } from "../../stats/sums.ts";
import type { OverallMeasure, Tally } from "../../stats/tally.ts";
import type { Store } from "../store.ts";
import { inReach } from "./cohort.ts";
import { type PassedOverRow, passedOverQuery } from "./passed-over.ts";
import { catchUpStatistics } from "./rollup.ts";
import { rolledUpQueries, scanQuery, type TallyRequest, type TallyRow } from "./tally-queries.ts";

/** How many evaluations one call reads. Past that, it reads the daily totals where it can. */
const SCANNED_ROWS = 6000;

/** A tally for each group. Without `groupBy` there is one, under null, or none at all. */
export type Tallies = Map<string | null, Tally>;

/** All that a repeat adds to: it is counted as one, and was paid for. */
const MEASURES_OF_REPEATS: Record<string, OverallMeasure> = {
  judged: "repeats",
  unjudged: "repeats",
  failed: "repeats",
  unnamed: "unnamed",
  cost: "cost",
};

function talliesFrom(rows: readonly TallyRow[], passedOver: readonly PassedOverRow[]): Tallies {
  const tallies = new Map<string | null, Map<string, Sums>>();
  const add = (part: string | null, measure: string | undefined, sums: Sums): void => {
    if (measure === undefined || sums.n === 0) return;
    const tally = tallies.get(part) ?? new Map<string, Sums>();
    tallies.set(part, tally.set(measure, addSums(tally.get(measure) ?? NO_SUMS, sums)));
  };
  for (const { part, measure, first, ...sums } of rows) {
    if (!first) add(part, MEASURES_OF_REPEATS[measure], sums);
    else if (measure !== "unnamed") add(part, measure, sums);
  }
  for (const { part, placed, reason, count } of passedOver) {
    for (const group of placed ? [part] : tallies.keys())
      add(group, reason, { ...NO_SUMS, n: count });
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
      ({ population }) => sql`SELECT 1 FROM evaluations AS e INDEXED BY evaluations_by_rubric
        WHERE ${inReach(population)} LIMIT 1 OFFSET ${most}`,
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
    const rolledUp = long[index] ? rolledUpQueries(request) : undefined;
    return { rolledUp, queries: [passedOverQuery(request), ...(rolledUp ?? [scanQuery(request)])] };
  });
  if (plans.some(({ rolledUp }) => rolledUp)) await catchUpStatistics(store);
  const replies = await store.transact(plans.flatMap(({ queries }) => queries));
  return plans.map(({ queries }) => {
    const [passedOver, ...rows] = replies.splice(0, queries.length).map(({ results }) => results);
    return talliesFrom(rows.flat() as TallyRow[], passedOver as PassedOverRow[]);
  });
}
