import { eq, type SQL, sql } from "drizzle-orm";
import { ADMIN, type Caller } from "../core/caller.ts";
import { notFound } from "../core/errors.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";
import { apiKeys } from "./tables/library.ts";

export async function requireKey(store: Store, id: string): Promise<typeof apiKeys.$inferSelect> {
  const row = await db(store).select().from(apiKeys).where(eq(apiKeys.id, id)).get();
  // What was given may be the key itself, so it is not repeated in full.
  if (!row) throw notFound("key", id.slice(0, 36), "Give its id, which `assay keys list` shows.");
  return row;
}

const mayReview = (key: string): SQL =>
  sql.raw(`EXISTS (SELECT 1 FROM json_each(${key}.scopes) WHERE value IN ('review', 'admin'))`);

/**
 * A FROM clause and its WHERE: the reviewing keys whose name means them. A revoked key's name stays
 * with the keys that replace it, until a working key is given that name.
 */
const NAMED = sql`api_keys AS named WHERE ${mayReview("named")}
  AND (named.revoked_at IS NULL OR NOT EXISTS (
    SELECT 1 FROM api_keys AS working WHERE working.name = named.name COLLATE NOCASE
      AND working.revoked_at IS NULL AND ${mayReview("working")}))`;
const ACTS_AS = sql.raw("coalesce(acts_as, id)");

export function isKeysName(name: SQL): SQL {
  return sql`(${name} = ${ADMIN.name} COLLATE NOCASE
    OR EXISTS (SELECT 1 FROM ${NAMED} AND named.name = ${name} COLLATE NOCASE))`;
}

function nameAndThoseOf(name: string, ids: SQL): SQL {
  return sql`(SELECT name FROM ${NAMED} AND ${ACTS_AS} IN (${ids})
    UNION ALL SELECT value FROM json_each(${JSON.stringify([name])}))`;
}

/** For `IN`: the names that mean the caller, which are its own and those of the keys it replaces. */
export function namesOf(caller: Caller): SQL {
  return nameAndThoseOf(caller.name, sql`${caller.id}`);
}

/** For `IN`: a name, and any other that means the same key. */
export function namesLike(name: string): SQL {
  return nameAndThoseOf(
    name,
    sql`SELECT ${ACTS_AS} FROM ${NAMED} AND name = ${name} COLLATE NOCASE`,
  );
}

/** The newest name of every key, by the id that it acts under. */
export async function keyNames(store: Store): Promise<Map<string, string>> {
  const keys = await db(store)
    .select({ id: apiKeys.id, actsAs: apiKeys.actsAs, name: apiKeys.name })
    .from(apiKeys)
    .orderBy(apiKeys.id);
  return new Map(keys.map(({ id, actsAs, name }) => [actsAs ?? id, name])).set(
    ADMIN.id,
    ADMIN.name,
  );
}
