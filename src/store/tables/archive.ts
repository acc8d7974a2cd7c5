import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const archiveProgress = sqliteTable("archive_progress", {
  id: integer().primaryKey(),
  segmentsMade: integer().notNull(),
  /** Grows whenever a segment is added or rewritten. */
  revision: integer().notNull(),
  /** While evaluations are being moved: the id that they come before, and the last one seen. */
  moveBefore: text(),
  cursor: text(),
  /** When to look again for evaluations to move. */
  checkAt: integer().notNull(),
  /** Nothing is moved until then, as an export is reading. */
  heldUntil: integer().notNull(),
  /** Set only within the transaction of a writer that has looked for its rows in the archive. */
  searched: integer({ mode: "boolean" }).notNull(),
});

export const archiveSegments = sqliteTable("archive_segments", {
  seq: integer().primaryKey(),
  /** Of its object in R2. A rewritten segment gets a new one. */
  key: text().notNull(),
  /** Both lie in one UTC day. */
  firstId: text().notNull(),
  lastId: text().notNull(),
  /** The highest `seq` among its evaluations. */
  lastSeq: integer().notNull(),
  count: integer().notNull(),
  unerased: integer().notNull(),
  /** Its recalled rows stay in D1 until then. Null once those that could go have gone. */
  neededUntil: integer(),
  /** How many evaluations it has of each rubric, by id. */
  rubrics: text({ mode: "json" }).$type<Record<string, number>>().notNull(),
  /** For each compressed block of the object, its last id and the offset at which it ends. */
  blocks: text({ mode: "json" }).$type<[lastId: string, end: number][]>().notNull(),
});
export type Segment = typeof archiveSegments.$inferSelect;

export const discardedSegments = sqliteTable("discarded_segments", {
  key: text().primaryKey(),
  segment: integer().notNull(),
});

export const archiveChanges = sqliteTable("archive_changes", {
  seq: integer().primaryKey(),
  id: text().notNull(),
  segment: integer().notNull(),
});
