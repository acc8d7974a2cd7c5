import { and, eq, getTableColumns, gt, inArray, type SQL, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Page } from "../api/common.ts";
import type { Lane, Queue, Task, TaskQuery, TaskStatus } from "../api/reviews.ts";
import { now } from "../core/ids.ts";
import { chunks } from "../core/values.ts";
import { db } from "./connection.ts";
import { namesLike } from "./keys.ts";
import { idIn, matching, toPage } from "./paging.ts";
import type { Store, Write } from "./store.ts";
import { taskAnswers, tasks } from "./tables/tasks.ts";

export type TaskRow = typeof tasks.$inferSelect;
export type SavedAnswers = typeof taskAnswers.$inferSelect;

const ROWS_PER_STATEMENT = 20;

/** Literal, so that SQLite can use the index of waiting tasks. */
export const isWaiting = sql`${tasks.status} <> 'Done'`;

/** Statements that insert rows as JSON parameters, and can be repeated. */
export function insertRows<Table extends SQLiteTable>(
  table: Table,
  rows: Table["$inferSelect"][],
): SQL[] {
  const fields = Object.keys(getTableColumns(table));
  const names = sql.raw(fields.map(toSnakeCase).join(", "));
  const values = sql.raw(fields.map((field) => `value ->> '${field}'`).join(", "));
  return chunks(rows, ROWS_PER_STATEMENT).map(
    (group) => sql`
      INSERT INTO ${table} (${names}) SELECT ${values} FROM json_each(${JSON.stringify(group)})
      WHERE true ON CONFLICT DO NOTHING`,
  );
}

export function findTask(store: Store, id: string): Promise<TaskRow | undefined> {
  return db(store).select().from(tasks).where(eq(tasks.id, id)).get();
}

export function isHeld(): SQL {
  return sql`coalesce(${tasks.claimedUntil} > ${now()}, false)`;
}

function hasStatus(status: TaskStatus): SQL | undefined {
  if (status === "Done") return eq(tasks.status, status);
  if (status === "Claimed") return and(isWaiting, isHeld());
  return and(isWaiting, eq(tasks.status, status), sql`NOT ${isHeld()}`);
}

/** Oldest first, which is the order of the queue. */
export async function taskPage(
  store: Store,
  query: TaskQuery,
  rubricId?: string,
): Promise<Page<Task>> {
  const { status, lane, assignee, limit, cursor } = query;
  const rows = await db(store)
    .select()
    .from(tasks)
    .where(
      and(
        gt(tasks.id, idIn(cursor) ?? ""),
        matching(tasks.rubricId, rubricId),
        status && hasStatus(status),
        matching(tasks.lane, lane),
        assignee === undefined ? undefined : inArray(tasks.assignee, namesLike(assignee)),
      ),
    )
    .orderBy(tasks.id)
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, taskView);
}

export async function putSavedAnswers(store: Store, saved: SavedAnswers): Promise<void> {
  const { answers, explanation, savedAt } = saved;
  await db(store)
    .insert(taskAnswers)
    .values(saved)
    .onConflictDoUpdate({
      target: [taskAnswers.taskId, taskAnswers.savedBy, taskAnswers.reviewer],
      set: { answers, explanation, savedAt },
    });
}

/** Ends a task, for the transaction that submits its review. */
export function writeTaskDone(
  store: Store,
  id: string,
  review: Pick<TaskRow, "reviewer" | "submittedBy" | "finishedAt">,
): Write[] {
  return [
    db(store).delete(taskAnswers).where(eq(taskAnswers.taskId, id)),
    db(store)
      .update(tasks)
      .set({ status: "Done", claimedUntil: null, claimedBy: null, ...review })
      .where(and(eq(tasks.id, id), isWaiting)),
  ];
}

export async function countTasks(store: Store, rubricId: string): Promise<Queue> {
  const counts = await db(store)
    .select({ status: tasks.status, lane: tasks.lane, count: sql<number>`count(*)` })
    .from(tasks)
    .where(eq(tasks.rubricId, rubricId))
    .groupBy(tasks.status, tasks.lane);
  const total = (status: TaskRow["status"], lane?: Lane): number =>
    counts
      .filter((row) => row.status === status && row.lane === (lane ?? row.lane))
      .reduce((sum, { count }) => sum + count, 0);
  return {
    waiting: {
      random: total("Open", "random"),
      uncertain: total("Open", "uncertain"),
      requested: total("Open", "requested"),
    },
    skipped: total("Skipped"),
    done: total("Done"),
  };
}

export function taskView(row: TaskRow): Task {
  const {
    rubricId: _rubricId,
    submittedBy: _by,
    claimedBy: _holder,
    requestedBy: _asker,
    assignedBy: _assigner,
    ...rest
  } = row;
  const task = { ...rest, skips: row.skips.map(({ reviewer, note }) => ({ reviewer, note })) };
  if (row.status === "Done") return task;
  if ((row.claimedUntil ?? "") > now()) return { ...task, status: "Claimed" };
  return { ...task, reviewer: null, claimedUntil: null };
}

export function writeTaskReview(store: Store, id: string, evaluationId: string): Write {
  return db(store).update(tasks).set({ evaluationId }).where(eq(tasks.id, id));
}
