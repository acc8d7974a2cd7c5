import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ErasureScope } from "../../api/erasures.ts";

export const erasures = sqliteTable("erasures", {
  id: text().primaryKey(),
  scope: text({ mode: "json" }).$type<ErasureScope>().notNull(),
  /** The last evaluation seen. Null until a walk has begun. */
  cursor: text(),
  /** The last segment of the archive that this stage of the walk has been through. */
  segment: integer().notNull().default(0),
  /** A job of the subject was running when this walk began, so another must follow. */
  unsettled: integer({ mode: "boolean" }).notNull().default(false),
  /** A row that it covers was written after it began, so it is to start over. */
  reopened: integer({ mode: "boolean" }).notNull().default(false),
  /** `createdAt`, or later where a source then began to judge what it had received by that time. */
  coversUntil: text(),
  /** When its next step is due. Null once there is none. */
  dueAt: integer(),
  erased: integer().notNull().default(0),
  removed: integer().notNull().default(0),
  records: integer().notNull().default(0),
  comparisons: integer().notNull().default(0),
  tests: integer().notNull().default(0),
  shared: integer().notNull().default(0),
  createdAt: text().notNull(),
  finishedAt: text(),
});
export type ErasureRow = typeof erasures.$inferSelect;

export const retention = sqliteTable("retention", {
  id: integer().primaryKey(),
  eraseAfterDays: integer(),
  removeAfterDays: integer(),
  archiveAfterDays: integer(),
  safeMetadataKeys: text({ mode: "json" }).$type<string[]>().notNull(),
});

/** The contents that an erased name stood for, which lead to its copies under other names. */
export const erasedContents = sqliteTable("erased_contents", {
  erasureId: text().notNull(),
  digest: text().notNull(),
});

/** Content that a name once stood for, and that no other row would lead an erasure to. */
export const formerSubjects = sqliteTable("former_subjects", {
  type: text().notNull(),
  id: text().notNull(),
  digest: text().notNull(),
  storedAt: text().notNull(),
});

/** Payloads that are written to R2 before the rows that name them are committed. */
export const unclaimedPayloads = sqliteTable("unclaimed_payloads", {
  type: text().notNull(),
  id: text().notNull(),
  digest: text().notNull(),
  /** That of a request which also writes raw calls, and otherwise empty. */
  evaluationId: text().notNull(),
  notedAt: text().notNull(),
});

// D1 and R2 share no transaction, so what is to leave R2 is noted in these two first.

export const discardedCalls = sqliteTable("discarded_calls", {
  key: text().notNull(),
  start: integer().notNull(),
  length: integer().notNull(),
});

export const discardedPayloads = sqliteTable("discarded_payloads", {
  digest: text().primaryKey(),
  state: text({ enum: ["Queued", "Deleting", "Deleted"] }).notNull(),
  onRequest: integer({ mode: "boolean" }).notNull(),
  dueAt: integer().notNull(),
});
