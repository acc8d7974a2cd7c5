import { and, eq, gte, inArray, sql } from "drizzle-orm";
import { formsOfKey } from "../core/stand-ins.ts";
import { db, transact } from "./connection.ts";
import { jsonArrays } from "./json-rows.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
import { type BatchRow, batches } from "./tables/batches.ts";
import { type RunCaseRow, type RunRow, runCases, runs } from "./tables/suites.ts";

export function findRun(store: Store, id: string): Promise<RunRow | undefined> {
  return db(store).select().from(runs).where(eq(runs.id, id)).get();
}

export function findRunByKey(store: Store, key: string): Promise<RunRow | undefined> {
  return db(store)
    .select()
    .from(runs)
    .where(inArray(runs.idempotencyKey, formsOfKey(key)))
    .get();
}

/** Stores nothing when another run has the idempotency key. */
export async function insertRun(store: Store, run: RunRow, cases: RunCaseRow[]): Promise<void> {
  await transact(store, [
    db(store).insert(runs).values(run).onConflictDoNothing(),
    ...jsonArrays(cases).map(
      (group) => sql`
        INSERT INTO run_cases (run_id, position, name, suite, critical, input_digest,
          rubric_source, judging, rejudged, baseline)
        SELECT runs.id, value ->> 'position', value ->> 'name', value ->> 'suite',
          value ->> 'critical', value ->> 'inputDigest', value ->> 'rubricSource',
          value ->> 'judging', value ->> 'rejudged', value ->> 'baseline'
        FROM runs, json_each(${group}) WHERE runs.id = ${run.id}`,
    ),
  ]);
}

export function casesOf(store: Store, runId: string, from = 0, limit = -1): Promise<RunCaseRow[]> {
  return db(store)
    .select()
    .from(runCases)
    .where(and(eq(runCases.runId, runId), gte(runCases.position, from)))
    .orderBy(runCases.position)
    .limit(limit);
}

export function batchIdsOf({ judgings }: RunRow): string[] {
  return judgings.flatMap(({ batchId, baselineBatchId }) =>
    baselineBatchId ? [batchId, baselineBatchId] : batchId,
  );
}

export async function batchesOf(store: Store, of: RunRow[]): Promise<Map<string, BatchRow>> {
  const wanted = sql`${batches.id} IN ${listed(of.flatMap(batchIdsOf))}`;
  return new Map(
    (await db(store).select().from(batches).where(wanted)).map((row) => [row.id, row]),
  );
}
