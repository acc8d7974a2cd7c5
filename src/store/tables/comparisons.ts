import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ComparisonSummary } from "../../api/comparisons.ts";

export const comparisons = sqliteTable("comparisons", {
  id: text().primaryKey(),
  rubricId: text().notNull(),
  createdBy: text().notNull(),
  callsKey: text(),
  callsOffset: integer(),
  callsLength: integer(),
  summary: text({ mode: "json" }).$type<ComparisonSummary>().notNull(),
});
export type ComparisonRow = typeof comparisons.$inferSelect;

export const comparisonKeys = sqliteTable("comparison_keys", {
  idempotencyKey: text().primaryKey(),
  requestHash: text().notNull(),
  comparisonId: text().notNull(),
  /** In milliseconds, while a request is judging. Null once the comparison is stored. */
  heldUntil: integer(),
});
