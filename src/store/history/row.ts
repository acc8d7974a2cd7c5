// An evaluation's row, as D1 and the archive both have it.
import { getTableColumns, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import type { ArchivedRow } from "./archive/segments.ts";

const { seq, occasion, record, segment, ...rowColumns } = getTableColumns(evaluations);

/** The columns of an `EvaluationRow`. */
export const columns = rowColumns;
export const FIELDS = Object.keys(columns) as (keyof EvaluationRow)[];
/** In SQL, the columns that a writer gives. */
export const COLUMN_NAMES = [...FIELDS.map(toSnakeCase), "occasion"];

/** A column that was added after the row was archived reads as null. */
export function fromArchive(row: ArchivedRow): EvaluationRow {
  const entries = FIELDS.map((field, at) => {
    const value = row[COLUMN_NAMES[at] as string] ?? null;
    return [field, value === null ? null : columns[field].mapFromDriverValue(value)];
  });
  return Object.fromEntries(entries);
}

/** Keeps SQLite from choosing this column's index, where another narrows the search far more. */
export function unindexed(column: SQLWrapper): SQL {
  return sql`+${column}`;
}
