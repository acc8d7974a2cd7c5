import { and, type Column, desc, eq, getTableName, gt, lt, type SQL } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { Page, PageQuery } from "../api/common.ts";
import { AssayError } from "../core/errors.ts";
import { db } from "./connection.ts";
import type { Store } from "./store.ts";

/** Makes a page of rows that were read with a limit of one more than is shown. */
export function toPage<Row, Item = Row>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
  show: (row: Row) => Item = (row) => row as Row & Item,
): Page<Item> {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  const nextCursor = rows.length > limit && last !== undefined ? String(cursorOf(last)) : null;
  return { items: shown.map(show), nextCursor };
}

export async function mapPage<Row, Item>(
  page: Page<Row>,
  show: (row: Row) => Item | Promise<Item>,
): Promise<Page<Item>> {
  return { ...page, items: await Promise.all(page.items.map(show)) };
}

/** A page of a table in order of a unique text column. */
export async function pageByName<
  Field extends string,
  Table extends SQLiteTable & Record<Field, SQLiteColumn>,
>(
  store: Store,
  table: Table,
  field: Field,
  { limit, cursor }: PageQuery,
  where?: SQL,
): Promise<Page<Table["$inferSelect"]>> {
  const list = getTableName<SQLiteTable>(table);
  const rows = await db(store)
    .select()
    .from<SQLiteTable>(table)
    .where(and(where, gt(table[field], nameIn(list, cursor))))
    .orderBy(table[field])
    .limit(limit + 1);
  return toPage(rows, limit, (row) => nameCursor(list, String(row[field])));
}

/** A page of a table whose ids are in order of time. */
export async function pageNewestFirst<Table extends SQLiteTable & { id: SQLiteColumn }>(
  store: Store,
  table: Table,
  { limit, cursor }: PageQuery,
  where?: SQL,
): Promise<Page<Table["$inferSelect"]>> {
  const rows = await db(store)
    .select()
    .from<SQLiteTable>(table)
    .where(and(where, before(table.id, cursor)))
    .orderBy(desc(table.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => String(id));
}

/** The condition of a filter that may be left out. */
export function matching(column: Column, value: string | undefined): SQL | undefined {
  return value ? eq(column, value) : undefined;
}

export function invalidCursor(): AssayError {
  return new AssayError(400, {
    code: "invalid_cursor",
    message: "This is not a cursor of this list.",
    hint: "Send the last page's nextCursor as it came, or leave the cursor out to start again.",
  });
}

function shaped(cursor: string | undefined, shape: RegExp): string | undefined {
  if (!cursor) return undefined;
  if (!shape.test(cursor)) throw invalidCursor();
  return cursor;
}

// Each of these gives the place that a cursor stands for, or undefined for a list's first page.

export function idIn(cursor: string | undefined): string | undefined {
  return shaped(cursor, /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
}

/** For a list of ids, newest first. */
function before(id: Column, cursor: string | undefined): SQL | undefined {
  return cursor ? lt(id, idIn(cursor)) : undefined;
}

export function digestIn(cursor: string | undefined): string | undefined {
  return shaped(cursor, /^[0-9a-f]{64}$/);
}

export function numberIn(cursor: string | undefined): number | undefined {
  return cursor ? Number(shaped(cursor, /^\d{1,15}$/)) : undefined;
}

/**
 * Any text could be a name, so the cursor starts with its list's name, to be told from another
 * list's.
 */
export function nameCursor(list: string, name: string): string {
  return `${list}.${name}`;
}

/** The first page comes after the empty name. */
export function nameIn(list: string, cursor: string | undefined): string {
  if (!cursor) return "";
  if (!cursor.startsWith(nameCursor(list, ""))) throw invalidCursor();
  return cursor.slice(nameCursor(list, "").length);
}
