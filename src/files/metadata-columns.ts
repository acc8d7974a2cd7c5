// In an export for people, what came as columns of their file goes back as columns.
import { LIMITS } from "../core/limits.ts";
import type { Column } from "./columns.ts";
import { headerKey } from "./grid.ts";
import { ITEM_COLUMNS } from "./items.ts";

const READ_AS_SUBJECT = Object.entries<Column>(ITEM_COLUMNS).flatMap(([name, { aliases = [] }]) => [
  name,
  ...aliases,
]);

/**
 * A header for each key of the rows' metadata. It is the key itself, unless the export has that
 * header already, or it would be taken for a part of the subject when the export is read again.
 */
export function metadataColumns(
  rows: readonly { metadata: object }[],
  otherHeaders: readonly string[],
): { key: string; header: string }[] {
  const taken = new Set([...otherHeaders, ...READ_AS_SUBJECT].map(headerKey));
  const keys = new Set(rows.flatMap(({ metadata }) => Object.keys(metadata)));
  return [...keys].slice(0, LIMITS.metadataKeys).map((key) => ({
    key,
    header: taken.has(headerKey(key)) ? `${key} (metadata)` : key,
  }));
}
