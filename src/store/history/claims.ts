// Who works on a task. Each change gives the task, or undefined if the caller may not make it.

import { and, desc, eq, inArray, not, type SQL, sql } from "drizzle-orm";
import type { SQLiteUpdateSetSource } from "drizzle-orm/sqlite-core";
import type { Lane } from "../../api/reviews.ts";
import { db } from "../connection.ts";
import { matching } from "../paging.ts";
import type { Store, StoreWithCaller } from "../store.ts";
import { taskAnswers, tasks } from "../tables/tasks.ts";
import type { SavedAnswers, TaskRow } from "../tasks.ts";
import {
  isFreeFor,
  isNameOf,
  isSkipOf,
  mayBeTakenBy,
  wasBegunBy,
  wouldBeSecondOpinion,
} from "./reviewers.ts";

const CLAIM_MS = 30 * 60_000;
const UNCLAIMED = { reviewer: null, claimedUntil: null, claimedBy: null };

async function patchTask(
  store: Store,
  where: SQL | undefined,
  change: SQLiteUpdateSetSource<typeof tasks>,
): Promise<TaskRow | undefined> {
  const [task] = await db(store).update(tasks).set(change).where(where).returning();
  return task;
}

function mayClaim({ caller }: StoreWithCaller, reviewer: string): SQL | undefined {
  return and(isFreeFor(caller, reviewer), not(wouldBeSecondOpinion(caller, reviewer)));
}

/** A claim lapses by itself. */
function claimWhere(
  store: StoreWithCaller,
  which: SQL,
  reviewer: string,
): Promise<TaskRow | undefined> {
  return patchTask(store, and(which, mayClaim(store, reviewer)), {
    status: "Open",
    reviewer,
    claimedUntil: new Date(Date.now() + CLAIM_MS).toISOString(),
    claimedBy: store.caller.id,
  });
}

export function claim(
  store: StoreWithCaller,
  id: string,
  reviewer: string,
): Promise<TaskRow | undefined> {
  return claimWhere(store, eq(tasks.id, id), reviewer);
}

/** Claims a task that the reviewer had begun, else one assigned to them, else the oldest. */
export function claimNext(
  store: StoreWithCaller,
  reviewer: string,
  { rubricId, lane }: { rubricId?: string; lane?: Lane },
): Promise<TaskRow | undefined> {
  const skippedItsSubject = sql`EXISTS (
    SELECT 1 FROM tasks AS twin, json_each(twin.skips)
    WHERE twin.rubric_id = tasks.rubric_id AND twin.subject_digest = tasks.subject_digest
      AND twin.status <> 'Done' AND ${isSkipOf(store.caller, reviewer)})`;
  const first = db(store)
    .select({ id: tasks.id })
    .from(tasks)
    .where(
      and(
        mayClaim(store, reviewer),
        matching(tasks.rubricId, rubricId),
        matching(tasks.lane, lane),
        sql`(${tasks.assignee} IS NOT NULL OR NOT ${skippedItsSubject})`,
      ),
    )
    .orderBy(
      not(wasBegunBy(store.caller, reviewer)),
      sql`${tasks.assignee} IS NULL`,
      sql`${tasks.status} = 'Skipped'`,
      tasks.id,
    )
    .limit(1);
  return claimWhere(store, inArray(tasks.id, first), reviewer);
}

/** Whether the task is waiting, and neither assigned to nor claimed by someone else. */
export async function isUntaken(
  store: StoreWithCaller,
  id: string,
  reviewer: string,
): Promise<boolean> {
  return (
    (await db(store).$count(tasks, and(eq(tasks.id, id), isFreeFor(store.caller, reviewer)))) > 0
  );
}

export function reassign(
  store: StoreWithCaller,
  id: string,
  assignee: string | null,
): Promise<TaskRow | undefined> {
  const where = and(eq(tasks.id, id), mayBeTakenBy(store.caller));
  return patchTask(store, where, {
    ...UNCLAIMED,
    status: "Open",
    assignee,
    assignedBy: store.caller.id,
    skips: [],
  });
}

/** Replaces any earlier skip by the same reviewer. */
export function addSkip(
  store: StoreWithCaller,
  id: string,
  reviewer: string,
  note?: string,
): Promise<TaskRow | undefined> {
  const { caller } = store;
  const skips = sql`json_insert(
    (SELECT json_group_array(json(value)) FROM json_each(${tasks.skips})
      WHERE NOT ${isSkipOf(caller, reviewer)}),
    '$[#]', json_object('reviewer', ${reviewer}, 'note', ${note ?? null}, 'by', ${caller.id}))`;
  const where = and(eq(tasks.id, id), isFreeFor(caller, reviewer));
  return patchTask(store, where, { ...UNCLAIMED, status: "Skipped", assignee: null, skips });
}

/** The half-done answers that the caller last saved under this reviewer's name. */
export function findSavedAnswers(
  store: StoreWithCaller,
  taskId: string,
  reviewer: string,
): Promise<Pick<SavedAnswers, "answers" | "explanation" | "savedAt"> | undefined> {
  const { answers, explanation, savedAt } = taskAnswers;
  return db(store)
    .select({ answers, explanation, savedAt })
    .from(taskAnswers)
    .where(
      and(
        eq(taskAnswers.taskId, taskId),
        eq(taskAnswers.savedBy, store.caller.id),
        isNameOf(store.caller, reviewer, sql`${taskAnswers.reviewer}`),
      ),
    )
    .orderBy(desc(savedAt))
    .get();
}
