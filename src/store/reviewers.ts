// Which tasks a reviewer may take. A reviewer is a key, under a name.
import { type SQL, sql } from "drizzle-orm";
import { type Caller, may } from "../core/caller.ts";
import { now } from "../core/ids.ts";
import { isHeld, isWaiting } from "./tasks.ts";

/** A claim or a skip from before keys were recorded has a name alone. */
function isBy(caller: Caller, reviewer: string, key: SQL, name: SQL): SQL {
  return sql`(coalesce(${key}, ${caller.id}) = ${caller.id} AND ${name} = ${reviewer} COLLATE NOCASE)`;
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
  const byName = sql`tasks.assignee = ${reviewer}`;
  if (may(caller, "admin")) return sql`(tasks.assignee = ${caller.name} OR ${byName})`;
  return sql`(tasks.assignee = ${caller.name} OR (${byName} AND NOT EXISTS (
    SELECT 1 FROM api_keys, json_each(api_keys.scopes)
    WHERE tasks.assignee = api_keys.name AND revoked_at IS NULL AND value IN ('review', 'admin'))))`;
}

/** Not done, and neither assigned to nor held by someone else. */
export function isFreeFor(caller: Caller, reviewer: string): SQL {
  return sql`${isWaiting} AND (tasks.assignee IS NULL OR ${isAssignedTo(caller, reviewer)})
    AND (NOT ${isHeld()} OR ${wasBegunBy(caller, reviewer)})`;
}

/** Only an admin takes a task away from the key that holds it. */
export function mayBeTakenBy(caller: Caller): SQL {
  if (may(caller, "admin")) return isWaiting;
  return sql`${isWaiting} AND (NOT ${isHeld()} OR tasks.claimed_by IS ${caller.id})`;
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
