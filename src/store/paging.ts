import type { Page } from "../api/common.ts";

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
