import { type SQL, sql } from "drizzle-orm";
import type { Caller } from "../../core/caller.ts";
import { db } from "../connection.ts";
import { namesOf } from "../keys.ts";
import { listed } from "../lists.ts";
import type { Store } from "../store.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";
import { recallAbout } from "./archive/recall.ts";
import { fits, inReach } from "./statistics/cohort.ts";
import { isOfKind, type Population } from "./statistics/population.ts";

// Which verdicts a reviewer's open tasks hide.

export type About = Pick<EvaluationRow, "subjectDigest">;
export type OpenTask = { id: string; subjectDigest: string };

const COLUMNS = sql.raw("id, subject_digest AS subjectDigest");

/** The caller's open tasks: those that it has begun, even if the hold has lapsed, or was assigned. */
export function openTasksOf(store: Store, caller: Caller): Promise<OpenTask[]> {
  return db(store).all(sql`
    SELECT ${COLUMNS} FROM tasks WHERE claimed_by = ${caller.id}
    UNION ALL
    SELECT ${COLUMNS} FROM tasks WHERE assignee IN ${namesOf(caller)} AND status <> 'Done'`);
}

/** A task hides the verdicts on its content under any rubric, since a rubric is easily copied. */
export function taskHiding(open: readonly OpenTask[], about: About): OpenTask | undefined {
  return open.find(({ subjectDigest }) => subjectDigest === about.subjectDigest);
}

function contentsOf(open: readonly OpenTask[]): SQL {
  return listed(open.map(({ subjectDigest }) => subjectDigest));
}

function recallHidden(store: Store, open: readonly OpenTask[]): Promise<void> {
  return recallAbout(
    store,
    "subject_digest",
    open.map(({ subjectDigest }) => subjectDigest),
  );
}

/** The same rule, for a query of `evaluations`. */
export function isHiddenBy(open: readonly OpenTask[]): SQL {
  return sql`(evaluations.evaluator_type <> 'Human'
    AND coalesce(evaluations.subject_digest, '') IN ${contentsOf(open)})`;
}

/** Whether these tasks hide any verdict of a population. */
export async function hidesAnyOf(
  store: Store,
  open: readonly OpenTask[],
  population: Population,
): Promise<boolean> {
  if (open.length === 0) return false;
  await recallHidden(store, open);
  const found = await db(store).all(sql`
    SELECT 1 FROM evaluations AS e INDEXED BY evaluations_shuffled
    WHERE e.subject_digest IN ${contentsOf(open)} AND e.subject_digest > ''
      AND e.evaluator_type <> 'Human' AND ${inReach(population)}
      AND ${fits(population, "e")} AND ${isOfKind(population, "e")} LIMIT 1`);
  return found.length > 0;
}

export type Among = { ids: string[] } | { batchIds: string[] };

/** Those of some evaluations, or of some batches' items, that these tasks hide. */
export async function hiddenAmong(
  store: Store,
  open: readonly OpenTask[],
  among: Among,
): Promise<(About & { id: string })[]> {
  if (open.length === 0) return [];
  await recallHidden(store, open);
  const chosen =
    "ids" in among
      ? sql`id IN ${listed(among.ids)}`
      : sql`batch_id IN ${listed(among.batchIds)} AND status <> 'Superseded'`;
  return db(store).all(
    sql`SELECT ${COLUMNS} FROM evaluations WHERE ${chosen} AND ${isHiddenBy(open)}`,
  );
}
