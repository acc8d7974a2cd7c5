import { integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Status } from "../../api/evaluations.ts";

/** Daily totals of evaluations. */
export const statsDays = sqliteTable("stats_days", {
  rubricId: text().notNull(),
  major: integer().notNull(),
  day: text().notNull(),
  judge: text().notNull(),
  /** In which groupings the evaluations count. */
  role: integer().notNull(),
  measure: text().notNull(),
  /** Whether these are the totals of archived evaluations. */
  archived: integer({ mode: "boolean" }).notNull(),
  size: integer().notNull(),
  /** In millionths, so that subtracting is exact. */
  total: integer().notNull(),
  squares: real().notNull(),
});

/** Every evaluation up to this `seq` is in the totals. */
export const statsProgress = sqliteTable("stats_progress", {
  id: integer().primaryKey(),
  seq: integer().notNull(),
  /** The last `seq` that the totals allow for. It is ahead of `seq` only after an import. */
  seen: integer().notNull().default(0),
});

/** Evaluations whose status has changed, with the status under which they were totalled. */
export const statsChanges = sqliteTable("stats_changes", {
  seq: integer().primaryKey(),
  status: text().$type<Status>().notNull(),
});

/** Days that have lost an evaluation, and are to be totalled afresh. */
export const statsStaleDays = sqliteTable("stats_stale_days", {
  rubricId: text().notNull(),
  day: text().notNull(),
});
