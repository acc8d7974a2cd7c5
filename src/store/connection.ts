// The way to D1 and R2. The linter lets nothing outside this folder import it.
import type { SQLWrapper } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { SQLiteAsyncDialect } from "drizzle-orm/sqlite-core";
import type { ArchiveIndex } from "./history/archive/terms.ts";

export const CONNECTION = Symbol("connection");

export interface Connection {
  d1: D1Database;
  bucket: R2Bucket;
  archiveIndex(part: number): ArchiveIndex;
}

export interface Connected {
  [CONNECTION]: Connection;
}

const casing = "snake_case";
const dialect = new SQLiteAsyncDialect({ casing });
const databases = new WeakMap<D1Database, DrizzleD1Database>();

export function db(store: Connected): DrizzleD1Database {
  const { d1 } = store[CONNECTION];
  const database = databases.get(d1) ?? drizzle(d1, { casing });
  databases.set(d1, database);
  return database;
}

export const bucket = (store: Connected): R2Bucket => store[CONNECTION].bucket;

export const archiveIndex = (store: Connected, part: number): ArchiveIndex =>
  store[CONNECTION].archiveIndex(part);

/** Runs queries or `sql` as one D1 batch, which is D1's only transaction. */
export function transact(store: Connected, statements: SQLWrapper[]): Promise<D1Result[]> {
  const { d1 } = store[CONNECTION];
  return d1.batch(
    statements.map((statement) => {
      const query = dialect.sqlToQuery(statement.getSQL());
      return d1.prepare(query.sql).bind(...query.params);
    }),
  );
}
