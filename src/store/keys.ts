import { eq, type SQL, sql } from "drizzle-orm";
import { ADMIN, type Caller } from "../core/caller.ts";
import { notFound } from "../core/errors.ts";
import type { Store } from "./store.ts";
import { apiKeys } from "./tables/library.ts";

export async function requireKey({ db }: Store, id: string): Promise<typeof apiKeys.$inferSelect> {
  const row = await db.select().from(apiKeys).where(eq(apiKeys.id, id)).get();
  // What was given may be the key itself, so it is not repeated in full.
  if (!row) throw notFound("key", id.slice(0, 36), "Give its id, which `assay keys list` shows.");
  return row;
}

/**
 * Each name that means a reviewing key, with the `id` that the key acts under. A revoked key's name
 * stays with the keys that replace it, until a working key is given that name.
 */
const NAMES = sql`(
  WITH reviewing AS (
    SELECT name, coalesce(acts_as, id) AS id, revoked_at FROM api_keys
    WHERE EXISTS (SELECT 1 FROM json_each(scopes) WHERE value IN ('review', 'admin')))
  SELECT name, id FROM reviewing
  WHERE revoked_at IS NULL
    OR name COLLATE NOCASE NOT IN (SELECT name FROM reviewing WHERE revoked_at IS NULL)
  UNION ALL SELECT ${ADMIN.name}, ${ADMIN.id})`;

/** For `IN`: the names that mean some key. */
export const KEYS_NAMES = sql`(SELECT name FROM ${NAMES})`;

/** For `IN`: the names that mean the caller, which are its own and those of the keys it replaces. */
export function namesOf(caller: Caller): SQL {
  return sql`(SELECT name FROM ${NAMES} WHERE id = ${caller.id} UNION SELECT ${caller.name})`;
}

/** For `IN`: a name, and any other that means the same key. */
export function namesLike(name: string): SQL {
  return sql`(SELECT name FROM ${NAMES}
    WHERE id IN (SELECT id FROM ${NAMES} WHERE name = ${name} COLLATE NOCASE) UNION SELECT ${name})`;
}

/** The newest name of every key, by the id that it acts under. */
export async function keyNames({ db }: Store): Promise<Map<string, string>> {
  const keys = await db
    .select({ id: apiKeys.id, actsAs: apiKeys.actsAs, name: apiKeys.name })
    .from(apiKeys)
    .orderBy(apiKeys.id);
  return new Map(keys.map(({ id, actsAs, name }) => [actsAs ?? id, name])).set(
    ADMIN.id,
    ADMIN.name,
  );
}
