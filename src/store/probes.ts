import { sql } from "drizzle-orm";
import { bucket, db, readColumn } from "./connection.ts";
import type { Store } from "./store.ts";

/** The last file in migrations/, which this code needs to have been applied. A test keeps it so. */
export const LATEST_MIGRATION = "0018_alerts.sql";

export function appliedMigrations(store: Store): Promise<string[]> {
  return readColumn(store, sql`SELECT name FROM d1_migrations ORDER BY name`);
}

/** Anchored, since the error that drizzle wraps around D1's quotes the query's parameters. */
const NOT_IN_SCHEMA = /^D1_ERROR: (no such (table|column)|table \S+ has no column named)/;

export function isMissingSchema(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return NOT_IN_SCHEMA.test(error.message) || isMissingSchema(error.cause);
}

/** Each of these rejects when its part of storage does not answer. */
export const probeDatabase = async (store: Store): Promise<unknown> => db(store).run(sql`SELECT 1`);
export const probeBucket = (store: Store): Promise<unknown> => bucket(store).head("probe");
