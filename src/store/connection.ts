import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { SQLiteAsyncDialect, type SQLiteColumn, type SQLiteTable } from "drizzle-orm/sqlite-core";
import type { ArchiveIndex } from "./history/archive/terms.ts";

// The way to D1 and R2. The linter lets nothing outside this folder import it.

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

/** The rows that one statement of a transaction gave. */
export function rowsIn<Row>(reply: D1Result | undefined): Row[] {
  return (reply?.results ?? []) as Row[];
}

/** Runs a query of one column. */
export async function readColumn<Value = string>(store: Connected, query: SQL): Promise<Value[]> {
  const rows = await db(store).all<Record<string, Value>>(query);
  return rows.flatMap((row) => Object.values(row));
}

/** Runs a query that always gives one row, of one column. */
export async function readValue<Value>(store: Connected, query: SQL): Promise<Value> {
  return (await readColumn<Value>(store, query))[0] as Value;
}

/** The statement that adds a row, or replaces the one that has its key. */
export function upsert<Table extends SQLiteTable>(
  store: Connected,
  table: Table,
  key: SQLiteColumn,
  row: Table["$inferSelect"],
): SQLWrapper {
  const insert = db(store).insert<SQLiteTable>(table).values(row);
  return insert.onConflictDoUpdate({ target: key, set: row });
}

/** For `IN`, with any number of values in one parameter. */
export function listed(values: readonly (string | number)[]): SQL {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;
}

/** A D1 string holds 2 MB, and a character may take three bytes. */
const CHARACTERS_PER_STATEMENT = 600_000;

/** Rows as JSON arrays that each fit one parameter, since a statement takes at most 100. */
export function jsonArrays(rows: readonly unknown[]): string[] {
  const groups: string[][] = [];
  let room = 0;
  for (const row of rows) {
    const json = JSON.stringify(row);
    if (json.length > room) {
      groups.push([]);
      room = CHARACTERS_PER_STATEMENT;
    }
    groups.at(-1)?.push(json);
    room -= json.length;
  }
  return groups.map((group) => `[${group}]`);
}
