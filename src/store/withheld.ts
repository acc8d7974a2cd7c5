// Which verdicts a reviewer's open tasks hide.
import { type SQL, sql } from "drizzle-orm";
import type { Caller } from "../core/caller.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
import type { EvaluationRow } from "./tables/evaluations.ts";

export type About = Pick<EvaluationRow, "rubricId" | "subjectType" | "subjectId" | "subjectDigest">;
export type OpenTask = About & { id: string };

const ABOUT = sql.raw(`rubric_id AS rubricId, subject_type AS subjectType,
  subject_id AS subjectId, subject_digest AS subjectDigest`);

/** The caller's open tasks: those that it has begun, even if the hold has lapsed, or was assigned. */
export function openTasksOf({ db }: Store, caller: Caller): Promise<OpenTask[]> {
  return db.all(sql`
    SELECT id, ${ABOUT} FROM tasks WHERE claimed_by = ${caller.id}
    UNION ALL
    SELECT id, ${ABOUT} FROM tasks WHERE assignee = ${caller.name} AND status <> 'Done'`);
}

/** A task hides the verdicts on its content under its rubric, and under its subject's name. */
export function taskHiding(open: readonly OpenTask[], about: About): OpenTask | undefined {
  const { rubricId, subjectType, subjectId, subjectDigest } = about;
  return open.find(
    (task) =>
      task.subjectDigest === subjectDigest &&
      (task.rubricId === rubricId ||
        (task.subjectType === subjectType && task.subjectId === subjectId)),
  );
}

/** The same rule, for a query of `evaluations`. */
export function isHiddenBy(open: readonly OpenTask[]): SQL {
  return sql`(evaluations.evaluator_type <> 'Human' AND EXISTS (
    SELECT 1 FROM json_each(${JSON.stringify(open)}) AS task
    WHERE task.value ->> 'subjectDigest' = evaluations.subject_digest
      AND (task.value ->> 'rubricId' = evaluations.rubric_id
        OR (task.value ->> 'subjectType' = evaluations.subject_type
          AND task.value ->> 'subjectId' = evaluations.subject_id))))`;
}

export type Among = { ids: string[] } | { batchIds: string[] };

/** Those of some evaluations, or of some batches' items, that these tasks hide. */
export async function hiddenAmong(
  { db }: Store,
  open: readonly OpenTask[],
  among: Among,
): Promise<(About & { id: string })[]> {
  if (open.length === 0) return [];
  const chosen =
    "ids" in among
      ? sql`id IN ${listed(among.ids)}`
      : sql`batch_id IN ${listed(among.batchIds)} AND status <> 'Superseded'`;
  return db.all(sql`SELECT id, ${ABOUT} FROM evaluations WHERE ${chosen} AND ${isHiddenBy(open)}`);
}
