import { type SQL, sql } from "drizzle-orm";
import { TRAFFIC_PURPOSES } from "../../api/statistics.ts";
import type { Caller } from "../../core/caller.ts";
import { db, listed } from "../connection.ts";
import { namesOf } from "../keys.ts";
import type { Store } from "../store.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";
import { locateEnds, recallBatch } from "./archive/recall.ts";
import { mayHaveArchived } from "./archive/search.ts";
import { hasArchive } from "./archive/segments.ts";
import { term } from "./archive/terms.ts";
import { fits, inReach, isOfKind, type Population } from "./statistics/population.ts";
import { searchFor } from "./statistics/reach-back.ts";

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

/** Those of the values that an archived evaluation has in this column. */
async function inArchive(
  store: Store,
  column: "subject_digest" | "batch_id",
  values: string[],
): Promise<string[]> {
  if (!(await hasArchive(store))) return [];
  const terms = values.map((value) => term(column, value));
  const hits = await locateEnds(store, terms);
  return values.filter((_, at) => hits.some((hit) => hit.at === at));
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
  const found = await db(store).all(sql`
    SELECT 1 FROM evaluations AS e INDEXED BY evaluations_shuffled
    WHERE e.subject_digest IN ${contentsOf(open)} AND e.subject_digest > ''
      AND e.evaluator_type <> 'Human' AND ${inReach(population)}
      AND ${fits(population, "e")} AND ${isOfKind(population, "e")} LIMIT 1`);
  if (found.length > 0) return true;
  const search = searchFor(population);
  const purposes: unknown[] = population.purpose ? [population.purpose] : [...TRAFFIC_PURPOSES];
  const digests = open.map(({ subjectDigest }) => subjectDigest);
  for (const digest of await inArchive(store, "subject_digest", digests)) {
    const terms = [term("subject_digest", digest), ...search.terms];
    if (await mayHaveArchived(store, { ...search, terms }, (row) => purposes.includes(row.purpose)))
      return true;
  }
  return false;
}

type Among = { ids: string[] } | { batchIds: string[] };

/** Those of some evaluations, or of some batches' items, that these tasks hide. */
export async function hiddenAmong(
  store: Store,
  open: readonly OpenTask[],
  among: Among,
): Promise<(About & { id: string })[]> {
  if (open.length === 0) return [];
  const batchIds = "batchIds" in among ? await inArchive(store, "batch_id", among.batchIds) : [];
  for (const batch of batchIds) await recallBatch(store, batch);
  const chosen =
    "ids" in among
      ? sql`id IN ${listed(among.ids)}`
      : sql`batch_id IN ${listed(among.batchIds)} AND status <> 'Superseded'`;
  return db(store).all(
    sql`SELECT ${COLUMNS} FROM evaluations WHERE ${chosen} AND ${isHiddenBy(open)}`,
  );
}
