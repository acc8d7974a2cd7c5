import { eq, type SQL, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { KeyRequest } from "../api/keys.ts";
import { ADMIN, type Caller } from "../core/caller.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { writeAudited } from "./audit.ts";
import { db } from "./connection.ts";
import { pageNewestFirst } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { apiKeys } from "./tables/library.ts";

export type KeyRow = typeof apiKeys.$inferSelect;

export function findKey(
  store: Store,
  by: "id" | "hash",
  value: string,
): Promise<KeyRow | undefined> {
  return store.cached(`key ${by} ${value}`, () =>
    db(store).select().from(apiKeys).where(eq(apiKeys[by], value)).get(),
  );
}

export async function requireKey(store: Store, id: string): Promise<KeyRow> {
  const row = await findKey(store, "id", id);
  // What was given may be the key itself, so it is not repeated in full.
  if (!row) throw notFound("key", id.slice(0, 36), "Give its id, which `assay keys list` shows.");
  return row;
}

export function keyPage(store: Store, query: PageQuery): Promise<Page<KeyRow>> {
  return pageNewestFirst(store, apiKeys, query);
}

export async function insertKey(
  store: StoreWithCaller,
  row: KeyRow,
  request: KeyRequest,
): Promise<void> {
  await writeAudited(store, db(store).insert(apiKeys).values(row), "key.create", row.id, request);
}

export async function markKeyRevoked(store: StoreWithCaller, row: KeyRow): Promise<KeyRow> {
  const revokedAt = now();
  const revoke = db(store).update(apiKeys).set({ revokedAt }).where(eq(apiKeys.id, row.id));
  await writeAudited(store, revoke, "key.revoke", row.id, { name: row.name });
  return { ...row, revokedAt };
}

const mayReview = (key: string): SQL =>
  sql.raw(`EXISTS (SELECT 1 FROM json_each(${key}.scopes) WHERE value IN ('review', 'admin'))`);

/**
 * A FROM clause and its WHERE: the reviewing keys that their names refer to. A revoked key's name
 * refers to the keys that replace it, until a working key is given that name.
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

/**
 * For `IN`: the names that mean the caller, which are its own and those of the keys it replaces.
 */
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
  const names = new Map(keys.map(({ id, actsAs, name }) => [actsAs ?? id, name]));
  return names.set(ADMIN.id, ADMIN.name);
}
