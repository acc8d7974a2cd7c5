import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Metadata } from "../../api/common.ts";
import type { Marks, RubricSource, RunBaseline, RunJudging } from "../../api/runs.ts";
import type { CaseDefinition, SuiteDefinition } from "../../api/tests.ts";
import type { PassConditions, RunResult } from "../../stats/run-decision.ts";

export const suites = sqliteTable("suites", {
  name: text().primaryKey(),
  parent: text(),
  updatedAt: text().notNull(),
  definition: text({ mode: "json" }).$type<SuiteDefinition & { gate?: PassConditions }>().notNull(),
});

export const tests = sqliteTable("tests", {
  name: text().primaryKey(),
  suite: text(),
  hasOutput: integer({ mode: "boolean" }).notNull(),
  updatedAt: text().notNull(),
  definition: text({ mode: "json" }).$type<CaseDefinition>().notNull(),
});

export const runs = sqliteTable("runs", {
  id: text().primaryKey(),
  name: text().notNull(),
  cases: integer().notNull(),
  repeats: integer().notNull(),
  idempotencyKey: text(),
  requestHash: text(),
  createdBy: text().notNull(),
  createdAt: text().notNull(),
  baseline: text({ mode: "json" }).$type<RunBaseline>(),
  gate: text({ mode: "json" }).$type<PassConditions>().notNull(),
  /** As last worked out from the verdicts, so that a list need not read them. */
  result: text({ mode: "json" }).$type<RunResult>(),
  warnings: text({ mode: "json" }).$type<string[]>().notNull(),
  metadata: text({ mode: "json" }).$type<Metadata>().notNull(),
  judgings: text({ mode: "json" }).$type<RunJudging[]>().notNull(),
  /** Erasing a stored test reaches such runs. Null for a run from before this was recorded. */
  ofStoredTests: integer({ mode: "boolean" }),
});

export const runCases = sqliteTable("run_cases", {
  runId: text().notNull(),
  position: integer().notNull(),
  name: text().notNull(),
  suite: text(),
  critical: integer({ mode: "boolean" }).notNull(),
  inputDigest: text(),
  rubricSource: text().$type<RubricSource>().notNull(),
  judging: integer().notNull(),
  rejudged: integer().notNull(),
  /** The baseline's own verdicts, where they still hold. */
  baseline: text({ mode: "json" }).$type<Marks[]>().notNull(),
});
