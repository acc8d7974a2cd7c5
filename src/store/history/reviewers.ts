// Which tasks a reviewer may take. A reviewer is a key, under a name.
import { type SQL, sql } from "drizzle-orm";
import { type Caller, may } from "../../core/caller.ts";
import { now } from "../../core/ids.ts";
import { isKeysName, namesOf } from "../keys.ts";
import { isHeld, isWaiting } from "../tasks.ts";

/** Whether a stored name is this reviewer's. All the names that a key has had are one person's. */
export function isNameOf(caller: Caller, reviewer: string, name: SQL): SQL {
  const wasKeysName =
    reviewer === caller.name ? sql`${name} COLLATE NOCASE IN ${namesOf(caller)}` : sql`false`;
  return sql`(${name} = ${reviewer} COLLATE NOCASE OR ${wasKeysName})`;
}

/** A claim or a skip from before keys were recorded has a name alone. */
function isBy(caller: Caller, reviewer: string, key: SQL, name: SQL): SQL {
  return sql`(coalesce(${key}, ${caller.id}) = ${caller.id} AND ${isNameOf(caller, reviewer, name)})`;
}

export function wasBegunBy(caller: Caller, reviewer: string): SQL {
  const isSame = isBy(caller, reviewer, sql`tasks.claimed_by`, sql`tasks.reviewer`);
  return sql`coalesce(${isSame}, false)`;
}

/** For `value`, an entry of a task's skips. */
export function isSkipOf(caller: Caller, reviewer: string): SQL {
  return isBy(caller, reviewer, sql`value ->> 'by'`, sql`value ->> 'reviewer'`);
}

/** An assignee that is the name of a key means that key. Any other name is taken on trust. */
function isAssignedTo(caller: Caller, reviewer: string): SQL {
  const isTrusted = may(caller, "admin") ? sql`true` : sql`NOT ${isKeysName(sql`tasks.assignee`)}`;
  return sql`(tasks.assignee IN ${namesOf(caller)}
    OR (tasks.assignee = ${reviewer} AND ${isTrusted}))`;
}

/** Not done, and neither assigned to nor held by someone else. */
export function isFreeFor(caller: Caller, reviewer: string): SQL {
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
export function wouldBeSecondOpinion(caller: Caller, reviewer: string): SQL {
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
