import { type SQL, sql } from "drizzle-orm";
import type { RowsPart } from "../../api/transfer.ts";
import { chunks } from "../../core/values.ts";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";
import { identifiers, type Table } from "./schema.ts";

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
