import { type SQL, sql } from "drizzle-orm";
import { db, transact } from "../connection.ts";
import type { Store } from "../store.ts";

// What moves between installations is read from the database, so no table can be forgotten.

export interface Table {
  name: string;
  /** Without generated ones. */
  columns: string[];
  /** What its rows are paged by: the rowid, or else the primary key. */
  order: string[];
  references: { table: string; from: string; to: string }[];
}

/** The engine's own tables, bookkeeping, and what belongs to one installation alone. */
const STAYS =
  /^(sqlite_|_cf_|d1_|stats_(?!days$))|^(sessions|installation|imports|archive_progress)$/;

/** Parents come before the tables that refer to them. */
export async function readTables(store: Store): Promise<Table[]> {
  const all = await db(store).all<{ name: string; sql: string }>(
    sql`SELECT name, sql FROM sqlite_master WHERE type = 'table' ORDER BY name`,
  );
  const moved = all.filter(({ name }) => !STAYS.test(name));
  const replies = await transact(
    store,
    moved.flatMap(({ name }) => [
      sql`PRAGMA table_info(${sql.identifier(name)})`,
      sql`PRAGMA foreign_key_list(${sql.identifier(name)})`,
    ]),
  );
  const tables = moved.map(({ name, sql: definition }, index): Table => {
    const columns = replies[2 * index]?.results as { name: string; pk: number }[];
    const key = columns.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
    return {
      name,
      columns: columns.map((column) => column.name),
      order: /WITHOUT ROWID\s*$/i.test(definition) ? key.map((column) => column.name) : ["rowid"],
      references: replies[2 * index + 1]?.results as Table["references"],
    };
  });
  const withParents = (table: Table): Table[] => [
    ...tables
      .filter((other) => other !== table && table.references.some((to) => to.table === other.name))
      .flatMap(withParents),
    table,
  ];
  return [...new Set(tables.flatMap(withParents))];
}

export function identifiers(names: string[]): SQL {
  return sql.join(
    names.map((name) => sql.identifier(name)),
    sql`, `,
  );
}

/**
 * Wraps statements so that no trigger of these tables sees them: imported rows are counted, tagged
 * and announced already. In one transaction, nobody else ever meets a table without its triggers.
 */
export async function withoutTriggers(
  store: Store,
  tables: string[],
  statements: SQL[],
): Promise<SQL[]> {
  const triggers = await db(store).all<{ name: string; sql: string }>(sql`
    SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name IN ${tables}
    ORDER BY rowid`);
  return [
    ...triggers.map(({ name }) => sql`DROP TRIGGER ${sql.identifier(name)}`),
    ...statements,
    ...triggers.map((trigger) => sql.raw(trigger.sql)),
  ];
}
