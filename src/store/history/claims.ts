import { and, desc, eq, inArray, not, type SQL, sql } from "drizzle-orm";
import type { SQLiteUpdateSetSource } from "drizzle-orm/sqlite-core";
import type { Lane } from "../../api/reviews.ts";
import { type Caller, may } from "../../core/caller.ts";
import { now } from "../../core/ids.ts";
import { db } from "../connection.ts";
import { isKeysName, namesOf } from "../keys.ts";
import { matching } from "../paging.ts";
import type { Store, StoreWithCaller } from "../store.ts";
import { taskAnswers, tasks } from "../tables/tasks.ts";
import { isHeld, isWaiting, type SavedAnswers, type TaskRow } from "../tasks.ts";

// Which tasks a reviewer may take. A reviewer is a key, under a name.

/** Whether a stored name is this reviewer's. All the names that a key has had are one person's. */
function isNameOf(caller: Caller, reviewer: string, name: SQL): SQL {
  const wasKeysName =
    reviewer === caller.name ? sql`${name} COLLATE NOCASE IN ${namesOf(caller)}` : sql`false`;
  return sql`(${name} = ${reviewer} COLLATE NOCASE OR ${wasKeysName})`;
}

/** A claim or a skip from before keys were recorded has a name alone. */
function isBy(caller: Caller, reviewer: string, key: SQL, name: SQL): SQL {
  return sql`(coalesce(${key}, ${caller.id}) = ${caller.id} AND ${isNameOf(caller, reviewer, name)})`;
}

function wasBegunBy(caller: Caller, reviewer: string): SQL {
  const isSame = isBy(caller, reviewer, sql`tasks.claimed_by`, sql`tasks.reviewer`);
  return sql`coalesce(${isSame}, false)`;
}

/** For `value`, an entry of a task's skips. */
function isSkipOf(caller: Caller, reviewer: string): SQL {
  return isBy(caller, reviewer, sql`value ->> 'by'`, sql`value ->> 'reviewer'`);
}

/** An assignee that is the name of a key means that key. Any other name is taken on trust. */
function isAssignedTo(caller: Caller, reviewer: string): SQL {
  const isTrusted = may(caller, "admin") ? sql`true` : sql`NOT ${isKeysName(sql`tasks.assignee`)}`;
  return sql`(tasks.assignee IN ${namesOf(caller)}
    OR (tasks.assignee = ${reviewer} AND ${isTrusted}))`;
}

/** Not done, and neither assigned to nor held by someone else. */
function isFreeFor(caller: Caller, reviewer: string): SQL {
  return sql`${isWaiting} AND (tasks.assignee IS NULL OR ${isAssignedTo(caller, reviewer)})
    AND (NOT ${isHeld()} OR ${wasBegunBy(caller, reviewer)})`;
}

/**
 * Who may cancel a task or assign it anew, besides an admin: the key that holds it, or while nobody
 * does, any key. But an assigned one is left to its assignee and whoever opened or assigned it.
 */
export function mayBeTakenBy(caller: Caller): SQL {
  if (may(caller, "admin")) return isWaiting;
  const hasSay = sql`tasks.assignee IS NULL OR tasks.assignee IN ${namesOf(caller)}
    OR ${caller.id} IN (tasks.requested_by, tasks.assigned_by)`;
  return sql`${isWaiting} AND (tasks.claimed_by IS ${caller.id} OR (NOT ${isHeld()} AND (${hasSay})))`;
}

/**
 * The reviewer has labelled the task's subject, or holds another task on it. Another name makes
 * nobody a second person, unless an admin vouches for it.
 */
function wouldBeSecondOpinion(caller: Caller, reviewer: string): SQL {
  const isAdmin = may(caller, "admin");
  const isSame = (key: SQL, name: SQL): SQL =>
    isAdmin ? isBy(caller, reviewer, key, name) : sql`${key} = ${caller.id}`;
  // A label from before a request does not answer it, if the version is new or an admin looks again.
  const answersRequest = isAdmin
    ? sql`seen.finished_at > tasks.created_at AND seen.subject_id = tasks.subject_id
        AND seen.context_id IS tasks.context_id
        AND EXISTS (SELECT 1 FROM tasks AS done WHERE done.evaluation_id = seen.id)`
    : sql`seen.finished_at > tasks.created_at OR seen.version_id = tasks.rubric ->> 'versionId'`;
  return sql`(EXISTS (
      SELECT 1 FROM evaluations AS seen INDEXED BY evaluations_shuffled
      WHERE seen.rubric_id = tasks.rubric_id AND seen.subject_digest = tasks.subject_digest
        AND seen.subject_digest > '' AND seen.evaluator_type = 'Human'
        AND seen.status = 'Submitted' AND ${isSame(sql`seen.created_by`, sql`seen.rater`)}
        AND (tasks.lane <> 'requested' OR (${answersRequest})))
    OR EXISTS (
      SELECT 1 FROM tasks AS twin INDEXED BY tasks_waiting
      WHERE twin.rubric_id = tasks.rubric_id AND twin.subject_digest = tasks.subject_digest
        AND twin.status <> 'Done' AND twin.id <> tasks.id AND twin.claimed_until > ${now()}
        AND ${isSame(sql`twin.claimed_by`, sql`twin.reviewer`)}))`;
}

// Who works on a task. Each change gives the task, or undefined if the caller may not make it.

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
  const isFree = and(eq(tasks.id, id), isFreeFor(store.caller, reviewer));
  return (await db(store).$count(tasks, isFree)) > 0;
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
