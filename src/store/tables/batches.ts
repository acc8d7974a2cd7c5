import { sql } from "drizzle-orm";
import { integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Batch } from "../../api/batches.ts";
import type { Plan } from "../../evaluators/plan.ts";
import type { EvaluationRow } from "./evaluations.ts";

/** What every item of a batch has in common. */
export type Shared = Pick<EvaluationRow, "subjectType" | "purpose" | "agentId" | "metadata">;

export const batches = sqliteTable("batches", {
  id: text().primaryKey(),
  total: integer().notNull(),
  received: integer().notNull(),
  submitted: integer().notNull().default(0),
  failed: integer().notNull().default(0),
  retriesAsked: integer().notNull().default(0),
  retriesDone: integer().notNull().default(0),
  calls: integer().notNull().default(0),
  inputTokens: integer().notNull().default(0),
  outputTokens: integer().notNull().default(0),
  cost: real().default(0),
  cancelled: integer({ mode: "boolean" }).notNull(),
  status: text().$type<Batch["status"]>().notNull().generatedAlwaysAs(sql`NULL`),
  concurrency: integer().notNull(),
  idempotencyKey: text(),
  requestHash: text(),
  createdBy: text().notNull(),
  createdAt: text().notNull(),
  awaitedUntil: text(),
  /** How many of its evaluations are in the archive and not erased. */
  archivedUnerased: integer().notNull().default(0),
  shared: text({ mode: "json" }).$type<Shared>().notNull(),
  plan: text({ mode: "json" }).$type<Plan>().notNull(),
});
