import { sql } from "drizzle-orm";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";

/** The last file in migrations/, which this code needs to have been applied. A test keeps it so. */
export const LATEST_MIGRATION = "0015_archive.sql";

export async function appliedMigrations(store: Store): Promise<string[]> {
  const rows = await db(store).all<{ name: string }>(
    sql`SELECT name FROM d1_migrations ORDER BY name`,
  );
  return rows.map(({ name }) => name);
}

/** Anchored, since the error that drizzle wraps around D1's quotes the query's parameters. */
const NOT_IN_SCHEMA = /^D1_ERROR: (no such (table|column)|table \S+ has no column named)/;

export function isMissingSchema(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return NOT_IN_SCHEMA.test(error.message) || isMissingSchema(error.cause);
}
