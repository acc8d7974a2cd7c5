import { sql } from "drizzle-orm";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { evaluationsOf, fits, isOfKind, type Population, TAG_TEXT } from "./population.ts";

// The metadata that a population has, from a bounded part of what D1 holds.

const NEWEST_READ = 1000;
const LONGEST_VALUE = 100;
/** How many of a value's newest evaluations are searched for one of the population. */
const TRIED_FOR_A_VALUE = 100;

export interface Tag {
  key: string;
  value: string;
  /** The id of the newest evaluation that has it. */
  newest: string;
}

/** The tags of the newest evaluations, by the keys that have at most `most` values there. */
export function recentTags(store: Store, population: Population, most: number): Promise<Tag[]> {
  return db(store).all(sql`
    WITH found AS MATERIALIZED (
      SELECT tag.key AS key, ${TAG_TEXT} AS value, max(recent.id) AS newest
      FROM (SELECT e.id, e.metadata FROM ${evaluationsOf(population)}
        ORDER BY e.id DESC LIMIT ${NEWEST_READ}) AS recent, json_each(recent.metadata) AS tag
      WHERE length(tag.atom) BETWEEN 1 AND ${LONGEST_VALUE} GROUP BY 1, 2)
    SELECT * FROM found WHERE key IN (SELECT key FROM found GROUP BY key HAVING count(*) <= ${most})`);
}

/** A key's values however old they are, found by stepping through the index from one to the next. */
export function tagsOfKey(
  store: Store,
  population: Population,
  key: string,
  most: number,
): Promise<Tag[]> {
  return db(store).all(sql`
    WITH RECURSIVE step (value) AS (
      SELECT max(value) FROM evaluation_tags WHERE key = ${key}
      UNION ALL SELECT (SELECT max(value) FROM evaluation_tags WHERE key = ${key} AND value < step.value)
      FROM step WHERE step.value IS NOT NULL LIMIT ${most})
    SELECT * FROM (
      SELECT ${key} AS key, value, (
        SELECT max(e.id) FROM evaluations AS e
        WHERE e.id IN (SELECT evaluation_id FROM evaluation_tags WHERE key = ${key} AND value = step.value
            ORDER BY evaluation_id DESC LIMIT ${TRIED_FOR_A_VALUE})
          AND +e.rubric_id = ${population.rubricId} AND ${fits(population, "e")}
          AND ${isOfKind(population, "e")}) AS newest
      FROM step WHERE length(value) BETWEEN 1 AND ${LONGEST_VALUE})
    WHERE newest IS NOT NULL`);
}
