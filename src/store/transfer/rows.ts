import { type SQL, sql } from "drizzle-orm";
import type { RowsPart } from "../../api/transfer.ts";
import { chunks } from "../../core/values.ts";
import { db, rowsIn, transact } from "../connection.ts";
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
    const columns = rowsIn<{ name: string; pk: number }>(replies[2 * index]);
    const key = columns.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
    return {
      name,
      columns: columns.map((column) => column.name),
      order: /WITHOUT ROWID\s*$/i.test(definition) ? key.map((column) => column.name) : ["rowid"],
      references: rowsIn(replies[2 * index + 1]),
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

function identifiers(names: string[]): SQL {
  return sql.join(names.map(sql.identifier), sql`, `);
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

type Value = RowsPart["rows"][number][number];
/** The last rowid of each table when an export began. Rows added since are left out. */
export type Marks = Record<string, number>;

const VALUES_PER_PART = 50_000;
/** Even with every character escaped, a part fits a request. */
const BYTES_PER_PART = 2_000_000;
const PARAMETERS_PER_STATEMENT = 100;
const SEALED = ["secrets", "previous_secret_until"];

function withinMarks({ name, references }: Table, marks: Marks): SQL[] {
  const own = name in marks ? [sql`own.rowid <= ${marks[name]}`] : [];
  const parents = references
    .filter(({ table }) => table in marks)
    .map(({ table, from, to }) => {
      const link = sql`own.${sql.identifier(from)}`;
      return sql`(${link} IS NULL OR EXISTS (SELECT 1 FROM ${sql.identifier(table)} AS parent
        WHERE parent.${sql.identifier(to)} = ${link} AND parent.rowid <= ${marks[table]}))`;
    });
  // The rest of the daily totals is worked out again from the rows.
  return [name === "stats_days" ? sql`archived` : sql`true`, ...own, ...parents];
}

/** The rows after a key, and the key to go on from if there may be more. */
export async function readRows(
  store: Store,
  table: Table,
  marks: Marks,
  after?: Value[],
): Promise<{ part: RowsPart; last?: Value[] }> {
  const columns = table.columns.filter((column) => !SEALED.includes(column));
  const order = sql.raw(table.order.map((key) => `own."${key}"`).join(", "));
  const conditions = [...withinMarks(table, marks), ...(after ? [sql`(${order}) > ${after}`] : [])];
  const source = sql`FROM ${sql.identifier(table.name)} AS own
    WHERE ${sql.join(conditions, sql` AND `)} ORDER BY ${order}`;
  const size = sql.raw(
    columns.map((name) => `ifnull(length(CAST("${name}" AS BLOB)), 0)`).join("+"),
  );
  const most = Math.min(5000, Math.floor(VALUES_PER_PART / columns.length));
  const sizes = await db(store).values<[number]>(sql`SELECT ${size} ${source} LIMIT ${most}`);
  let bytes = 0;
  const overflow = sizes.findIndex(([rowBytes]) => {
    bytes += rowBytes;
    return bytes > BYTES_PER_PART;
  });
  const limit = overflow < 0 ? most : Math.max(1, overflow);
  const found = await db(store).values<Value[]>(
    sql`SELECT ${identifiers(columns)}, ${order} ${source} LIMIT ${limit}`,
  );
  return {
    part: { table: table.name, columns, rows: found.map((row) => row.slice(0, columns.length)) },
    last: found[limit - 1]?.slice(columns.length),
  };
}

/** Values are bound one by one, since a number that went through text might not come back exact. */
export function writeRows({ table, columns, rows }: RowsPart): SQL[] {
  const replacing = sql.raw(columns.map((name) => `"${name}" = excluded."${name}"`).join(", "));
  const into = sql`INSERT INTO ${sql.identifier(table)} (${identifiers(columns)})`;
  return chunks(rows, Math.floor(PARAMETERS_PER_STATEMENT / columns.length)).map((group) => {
    const values = sql.join(
      group.map((row) => sql`${row}`),
      sql`, `,
    );
    return sql`${into} VALUES ${values} ON CONFLICT DO UPDATE SET ${replacing}`;
  });
}
