import { type SQL, sql } from "drizzle-orm";
import { contextStandIn, STAND_IN_MARK } from "../../../core/stand-ins.ts";
import { db, listed } from "../../connection.ts";
import type { Store } from "../../store.ts";

// An erased evaluation has a stand-in for its context, and stays in the cohort that it was in.

/** This many contexts of the greatest length fit the 2 MB of one parameter. */
const MOST_JOINED = 2000;

function hasStandIn(row: string): SQL {
  return sql`substr(${sql.raw(row)}.context_id, 1, 1) = ${STAND_IN_MARK}`;
}

/** A condition on the evaluations `e` of one subject: they are, or were, in this context. */
export async function isInContext(
  store: Store,
  subjectId: string,
  contextId: string | undefined,
): Promise<SQL> {
  if (contextId === undefined) return sql`e.context_id IS NULL`;
  const erased = await db(store).all<{ digest: string | null }>(sql`
    SELECT DISTINCT +subject_digest AS digest FROM evaluations AS e
    WHERE subject_id = ${subjectId} AND ${hasStandIn("e")}`);
  const standIns = erased.map(({ digest }) => contextStandIn(contextId, digest));
  return sql`e.context_id IN ${listed([contextId, ...standIns])}`;
}

/**
 * The context of an evaluation `e` among these digests, for grouping. Where some of a context's
 * evaluations have been erased, the rest take the same stand-in.
 */
export async function sharedContext(store: Store, digests: SQL): Promise<SQL> {
  const partlyErased = await db(store).all<{ digest: string; context: string }>(sql`
    SELECT DISTINCT subject_digest AS digest, context_id AS context
    FROM evaluations AS kept INDEXED BY evaluations_by_digest
    WHERE NOT ${hasStandIn("kept")} AND subject_digest IN (
      SELECT subject_digest FROM evaluations AS erased INDEXED BY evaluations_by_digest
      WHERE subject_digest IN (${digests}) AND ${hasStandIn("erased")})
    LIMIT ${MOST_JOINED}`);
  if (partlyErased.length === 0) return sql`e.context_id`;
  const standIns = partlyErased.map(({ digest, context }) => [
    digest + context,
    contextStandIn(context, digest),
  ]);
  // Materialized, so that SQLite indexes it and does not read the JSON again for each row.
  return sql`coalesce((
    WITH known AS MATERIALIZED (
      SELECT key || '' AS name, value FROM json_each(${JSON.stringify(Object.fromEntries(standIns))}))
    SELECT value FROM known WHERE name = e.subject_digest || e.context_id), e.context_id)`;
}
