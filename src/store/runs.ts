import { and, eq, gte, inArray, type SQL, sql } from "drizzle-orm";
import type { Page } from "../api/common.ts";
import type { RunQuery } from "../api/runs.ts";
import { idAtTime } from "../core/ids.ts";
import { formsOfKey } from "../core/stand-ins.ts";
import type { BatchRow } from "./batches.ts";
import { db, jsonArrays, listed, transact } from "./connection.ts";
import { matching, pageNewestFirst } from "./paging.ts";
import type { Store } from "./store.ts";
import { batches, runCases, runs } from "./tables/batches.ts";

export type RunRow = typeof runs.$inferSelect;
export type RunCaseRow = Omit<typeof runCases.$inferSelect, "runId">;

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

export function runPage(store: Store, query: RunQuery, createdBy?: string): Promise<Page<RunRow>> {
  const where = and(matching(runs.name, query.name), matching(runs.createdBy, createdBy));
  return pageNewestFirst(store, runs, query, where);
}

/** Stores nothing when another run has the idempotency key. */
export async function insertRun(store: Store, run: RunRow, cases: RunCaseRow[]): Promise<void> {
  await transact(store, [
    db(store).insert(runs).values(run).onConflictDoNothing(),
    ...jsonArrays(cases).map(
      (group) => sql`
        INSERT INTO run_cases (run_id, position, name, suite, critical, input_digest,
          rubric_source, judging, rejudged, baseline, criteria_digest, waiting_criteria)
        SELECT runs.id, value ->> 'position', value ->> 'name', value ->> 'suite',
          value ->> 'critical', value ->> 'inputDigest', value ->> 'rubricSource',
          value ->> 'judging', value ->> 'rejudged', value ->> 'baseline',
          value ->> 'criteriaDigest', value ->> 'waitingCriteria'
        FROM runs, json_each(${group}) WHERE runs.id = ${run.id}`,
    ),
  ]);
}

export async function putRunResult(
  store: Store,
  id: string,
  result: RunRow["result"],
): Promise<void> {
  await db(store).update(runs).set({ result }).where(eq(runs.id, id));
}

/** Has the next list work out afresh the result of any run that this batch judges for. */
export async function dropResultsOn(store: Store, batchId: string): Promise<void> {
  const judgesFor = sql`instr(${runs.judgings}, ${batchId}) > 0`;
  await db(store).update(runs).set({ result: null }).where(judgesFor);
}

/** `which` is a condition on `run_cases`. */
export function dropWaitingCriteria(which: SQL): SQL {
  return sql`UPDATE run_cases INDEXED BY run_cases_with_waiting_criteria SET waiting_criteria = NULL
    WHERE waiting_criteria IS NOT NULL AND ${which}`;
}

/** For a run that has all its outputs, or with `before` for every run that began before that time. */
export async function releaseCriteria(
  store: Store,
  of: { runId: string } | { before: string },
): Promise<void> {
  const which = "runId" in of ? sql`run_id = ${of.runId}` : sql`run_id < ${idAtTime(of.before)}`;
  await db(store).run(dropWaitingCriteria(which));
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
  const wanted = inArray(batches.id, listed(of.flatMap(batchIdsOf)));
  const rows = await db(store).select().from(batches).where(wanted);
  return new Map(rows.map((row) => [row.id, row]));
}
