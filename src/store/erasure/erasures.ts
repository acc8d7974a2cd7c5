import { eq, type SQL, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../../api/common.ts";
import {
  type Erasure,
  ErasureCounts,
  type ErasureScope,
  type Retention,
} from "../../api/erasures.ts";
import { notFound } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { audited } from "../audit.ts";
import { db, transact, upsert } from "../connection.ts";
import { mapPage, pageNewestFirst } from "../paging.ts";
import type { Store, StoreWithCaller, Write } from "../store.ts";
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

function erasureView(row: ErasureRow): Erasure {
  const { id, scope, tests, shared, createdAt, finishedAt } = row;
  const status = finishedAt ? "Done" : "Running";
  return { id, status, scope, ...ErasureCounts.parse(row), tests, shared, createdAt, finishedAt };
}

export async function readRetention(store: Store): Promise<Retention> {
  const row = await db(store).select().from(retention).get();
  const { eraseAfterDays = null, removeAfterDays = null, archiveAfterDays = null } = row ?? {};
  return {
    eraseAfterDays,
    removeAfterDays,
    archiveAfterDays,
    safeMetadataKeys: row?.safeMetadataKeys ?? [],
  };
}

/** With `eraseLeftovers`, what earlier erasures kept is gone through again. */
export async function writeRetention(
  store: StoreWithCaller,
  settings: Retention,
  eraseLeftovers: boolean,
): Promise<void> {
  await transact(store, [
    upsert(store, retention, retention.id, { id: 1, ...settings }),
    audited(store, "retention.set", "retention", settings),
    ...(eraseLeftovers ? [openErasure(newId(), { kind: "leftovers" })] : []),
  ]);
}

/** Opens an erasure that someone or the daily chore has asked for, and gives its id. */
export async function beginErasure(
  store: StoreWithCaller,
  scope: ErasureScope,
  alongside: Write[] = [],
): Promise<string> {
  const id = newId();
  const record =
    scope.kind === "subject"
      ? audited(store, "subject.erase", `${scope.subjectType}/${scope.subjectId}`, {
          erasureId: id,
        })
      : audited(store, "retention.run", id, scope);
  await transact(store, [openErasure(id, scope), record, ...alongside]);
  return id;
}

/** Ends the day's wait that follows an upgrade. */
export const HURRY_LEFTOVERS = sql`UPDATE erasures SET due_at = 0
  WHERE due_at IS NOT NULL AND scope ->> 'kind' = 'leftovers'`;

export async function erasurePage(store: Store, query: PageQuery): Promise<Page<Erasure>> {
  return mapPage(await pageNewestFirst(store, erasures, query), erasureView);
}

/** Starts over the erasures that a late write has reopened. It must not overlap a step. */
export async function restartReopened(store: Store): Promise<void> {
  await db(store).run(sql`UPDATE erasures
    SET reopened = 0, cursor = NULL, segment = 0, due_at = iif(subject_id IS NULL, due_at, 0) WHERE reopened`);
}

/** A subject's erasure goes ahead of a long walk through all of history. */
export function dueErasure(store: Store): Promise<ErasureRow | undefined> {
  return db(store)
    .select()
    .from(erasures)
    .where(sql`due_at <= ${Date.now()}`)
    .orderBy(
      sql`scope ->> 'kind' IN ('retention', 'leftovers', 'archive'), finished_at IS NOT NULL, id`,
    )
    .limit(1)
    .get();
}

/** Counts the rows that the statement before it changed. */
export function counting(id: string, count: keyof ErasureCounts): SQL {
  const column = sql.identifier(count);
  return sql`UPDATE erasures SET ${column} = ${column} + changes() WHERE id = ${id}`;
}
