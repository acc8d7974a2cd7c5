import { and, eq, gte, inArray, sql } from "drizzle-orm";
import type { Marks, RunVerdict } from "../api/runs.ts";
import { formsOfKey } from "../core/stand-ins.ts";
import { causeOfUnjudged } from "../rubric/unjudged.ts";
import { db, transact } from "./connection.ts";
import { unindexed } from "./history/evaluations.ts";
import { jsonArrays } from "./json-rows.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
import { type BatchRow, batches } from "./tables/batches.ts";
import { evaluations } from "./tables/evaluations.ts";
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

/** The verdicts in these batches, by case. One that does not count has an error and no marks. */
export async function verdictsIn(
  store: Store,
  batchIds: string[],
  names?: string[],
): Promise<Map<string, RunVerdict[]>> {
  const e = evaluations;
  const rows = await db(store)
    .select({
      evaluationId: e.id,
      name: e.contextId,
      status: e.status,
      unjudgedWarnings: sql<string | null>`iif(unjudged, warnings, NULL)`,
      score: e.score,
      passed: e.passed,
      outcome: e.outcome,
      error: e.error,
      subjectDigest: sql<string | null>`iif(erased_at IS NULL, subject_digest, NULL)`,
      criteria: sql<string>`(
        SELECT json_group_array(json_object('key', value ->> 'key', 'score', value ->> 'score'))
        FROM json_each(results, '$.criteria'))`,
    })
    .from(e)
    .where(
      and(
        sql`${e.batchId} IN ${listed(batchIds)} AND ${e.status} <> 'Superseded'`,
        names && sql`${unindexed(e.contextId)} IN ${listed(names)}`,
      ),
    )
    .orderBy(e.batchId, e.batchIndex);
  const byCase = new Map<string, RunVerdict[]>();
  for (const { name, status, unjudgedWarnings, ...row } of rows) {
    const error = row.error ?? whyNotCounted(status, unjudgedWarnings, row);
    const marks: Partial<Marks> & Pick<Marks, "criteria"> = error
      ? { score: null, passed: null, criteria: [] }
      : { criteria: JSON.parse(row.criteria) };
    byCase.set(name ?? "", [...(byCase.get(name ?? "") ?? []), { ...row, ...marks, error }]);
  }
  return byCase;
}

function whyNotCounted(
  status: string,
  unjudgedWarnings: string | null,
  { score, outcome }: Pick<RunVerdict, "score" | "outcome">,
): RunVerdict["error"] {
  if (status !== "Submitted") {
    return { code: "not_submitted", message: `The evaluation is ${status}.` };
  }
  if (unjudgedWarnings) return causeOfUnjudged(JSON.parse(unjudgedWarnings));
  if (score !== null || outcome !== "Incomplete") return null;
  return { code: "nothing_scored", message: "No criterion was scored." };
}
