import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { RubricPin } from "../../api/evaluations.ts";
import type { Lane, Reason, Skip } from "../../api/reviews.ts";
import type { Answer } from "../../rubric/result.ts";

export const tasks = sqliteTable("tasks", {
  id: text().primaryKey(),
  evaluationId: text().notNull(),
  name: text().notNull(),
  status: text().$type<"Open" | "Skipped" | "Done">().notNull(),
  lane: text().$type<Lane>().notNull(),
  rubricId: text().notNull(),
  subjectType: text().notNull(),
  subjectId: text().notNull(),
  subjectDigest: text().notNull(),
  contextId: text(),
  assignee: text(),
  /** Who claimed it last, or submitted it. */
  reviewer: text(),
  claimedUntil: text(),
  /** The id of the key that claimed it last. Null once it is done, skipped or assigned anew. */
  claimedBy: text(),
  /** The id of the key that asked for it. Null for one that the queue drew. */
  requestedBy: text(),
  /** The id of the key that last assigned it anew. */
  assignedBy: text(),
  /** The id of the key that submitted it. */
  submittedBy: text(),
  createdAt: text().notNull(),
  finishedAt: text(),
  rubric: text({ mode: "json" }).$type<RubricPin>().notNull(),
  reasons: text({ mode: "json" }).$type<Reason[]>().notNull(),
  skips: text({ mode: "json" }).$type<(Skip & { by?: string })[]>().notNull(),
});

export const taskAnswers = sqliteTable("task_answers", {
  taskId: text().notNull(),
  savedBy: text().notNull(),
  reviewer: text().notNull(),
  subjectDigest: text().notNull(),
  savedAt: text().notNull(),
  explanation: text(),
  answers: text({ mode: "json" }).$type<Answer[]>().notNull(),
});

export const randomDraws = sqliteTable("random_draws", {
  seq: integer().primaryKey(),
  rubricId: text().notNull(),
  subjectDigest: text().notNull(),
  /** It had a label or a task before it was drawn. */
  alreadyPicked: integer({ mode: "boolean" }).notNull(),
  draw: text(),
  evaluationId: text().notNull(),
  subjectId: text().notNull(),
});
