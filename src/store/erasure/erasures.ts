import { eq, type SQL, sql } from "drizzle-orm";
import type { Erasure, ErasureCounts, ErasureScope, Retention } from "../../api/erasures.ts";
import { notFound } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";
import { type ErasureRow, erasures, retention } from "../tables/erasures.ts";

/** Once this is committed, the erasure is finished whatever happens. */
export function openErasure(id: string, scope: ErasureScope, dueAt = 0): SQL {
  return sql`INSERT INTO erasures (id, scope, due_at, created_at)
    VALUES (${id}, ${JSON.stringify(scope)}, ${dueAt}, ${now()})`;
}

export async function readErasure(store: Store, id: string): Promise<Erasure> {
  const row = await db(store).select().from(erasures).where(eq(erasures.id, id)).get();
  if (!row) throw notFound("erasure", id);
  return erasureView(row);
}

export function erasureView(row: ErasureRow): Erasure {
  const { id, scope, erased, removed, records, comparisons, tests, shared, createdAt, finishedAt } =
    row;
  const status = finishedAt ? "Done" : "Running";
  return {
    id,
    status,
    scope,
    erased,
    removed,
    records,
    comparisons,
    tests,
    shared,
    createdAt,
    finishedAt,
  };
}

export async function readRetention(store: Store): Promise<Retention> {
  const row = await db(store).select().from(retention).get();
  const { eraseAfterDays = null, removeAfterDays = null, safeMetadataKeys = [] } = row ?? {};
  return { eraseAfterDays, removeAfterDays, safeMetadataKeys };
}

/** Starts over the erasures that a late write has reopened. It must not overlap a step. */
export async function restartReopened(store: Store): Promise<void> {
  await db(store).run(sql`UPDATE erasures
    SET reopened = 0, cursor = NULL, due_at = iif(subject_id IS NULL, due_at, 0) WHERE reopened`);
}

/** A subject's erasure goes ahead of a long walk through all of history. */
export function dueErasure(store: Store): Promise<ErasureRow | undefined> {
  return db(store)
    .select()
    .from(erasures)
    .where(sql`due_at <= ${Date.now()}`)
    .orderBy(sql`scope ->> 'kind' IN ('retention', 'leftovers'), finished_at IS NOT NULL, id`)
    .limit(1)
    .get();
}

/** Counts the rows that the statement before it changed. */
export function counting(id: string, count: keyof ErasureCounts): SQL {
  const column = sql.identifier(count);
  return sql`UPDATE erasures SET ${column} = ${column} + changes() WHERE id = ${id}`;
}

/** When anything is next due. Nothing is while an import runs, as its objects come last. */
export async function nextDue(store: Store): Promise<number | null> {
  const { due } = await db(store).get<{ due: number | null }>(sql`
    SELECT min(due) AS due FROM (
      SELECT min(due_at) AS due FROM erasures WHERE due_at IS NOT NULL
      UNION ALL SELECT min(due_at) FROM discarded_payloads
      UNION ALL SELECT 0 FROM erasures WHERE reopened
      UNION ALL SELECT 0 WHERE EXISTS (SELECT 1 FROM discarded_calls)
    ) WHERE (SELECT importing FROM installation) IS NULL`);
  return due;
}
