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
  idempotencyKey: text(),
  requestHash: text(),
});
export type ComparisonRow = typeof comparisons.$inferSelect;
