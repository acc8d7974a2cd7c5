import { type Column, lt, type SQL } from "drizzle-orm";
import type { Page } from "../api/common.ts";
import { AssayError } from "../core/errors.ts";

/** Makes a page of rows that were read with a limit of one more than is shown. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
  show: (row: Row) => Item,
): Page<Item> {
  const shown = rows.slice(0, limit);
  const last = shown.at(-1);
  const nextCursor = rows.length > limit && last !== undefined ? String(cursorOf(last)) : null;
  return { items: shown.map(show), nextCursor };
}

// Each reader gives the place that a cursor stands for, or undefined for a list's first page.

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

export function idIn(cursor: string | undefined): string | undefined {
  return shaped(cursor, /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
}

/** For a list of ids, newest first. */
export function before(id: Column, cursor: string | undefined): SQL | undefined {
  return cursor ? lt(id, idIn(cursor)) : undefined;
}

export function digestIn(cursor: string | undefined): string | undefined {
  return shaped(cursor, /^[0-9a-f]{64}$/);
}

export function numberIn(cursor: string | undefined): number | undefined {
  return cursor ? Number(shaped(cursor, /^\d{1,15}$/)) : undefined;
}

/** Any text could be a name, so a list in order of names signs its cursors with its own. */
export function nameCursor(list: string, name: string): string {
  return `${list}.${name}`;
}

/** The first page comes after the empty name. */
export function nameIn(list: string, cursor: string | undefined): string {
  if (!cursor) return "";
  if (!cursor.startsWith(nameCursor(list, ""))) throw invalidCursor();
  return cursor.slice(nameCursor(list, "").length);
}
