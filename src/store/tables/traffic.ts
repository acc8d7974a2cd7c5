import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Metadata } from "../../api/common.ts";
import type { LastError } from "../../api/integrations.ts";
import type {
  DeliveryType,
  SinkConfig,
  SinkDeliveryStatus,
  SinkKindName,
  Standing,
} from "../../api/sinks.ts";
import type { SourceConfig, SourceKindName } from "../../api/sources.ts";

export const sources = sqliteTable("sources", {
  id: text().primaryKey(),
  name: text().notNull(),
  kind: text().$type<SourceKindName>().notNull(),
  config: text({ mode: "json" }).$type<SourceConfig>().notNull(),
  /** Sealed. */
  secrets: text(),
  previousSecretUntil: text(),
  createdAt: text().notNull(),
  updatedAt: text().notNull(),
});

export const agentRuns = sqliteTable("agent_runs", {
  seq: integer().primaryKey(),
  id: text().notNull(),
  agentId: text().notNull(),
  createdBy: text().notNull(),
  storedAt: text().notNull(),
  metadata: text({ mode: "json" }).$type<Metadata>().notNull(),
});

export const samplingPlaces = sqliteTable("sampling_places", {
  day: text().notNull(),
  link: text().notNull(),
  key: text().notNull(),
});

export const sinks = sqliteTable("sinks", {
  id: text().primaryKey(),
  name: text().notNull(),
  kind: text().$type<SinkKindName>().notNull(),
  enabled: integer({ mode: "boolean" }).notNull(),
  targetKey: text(),
  config: text({ mode: "json" }).$type<SinkConfig>().notNull(),
  /** Sealed. */
  secrets: text(),
  previousSecretUntil: text(),
  /** In milliseconds: the receiver has asked to be sent nothing before this. */
  heldUntil: integer().notNull().default(0),
  /** In milliseconds: when a chat sink will have its whole allowance of messages again. */
  restedAt: integer().notNull().default(0),
  /** The address at which Assay was reached when the sink was last saved. */
  origin: text(),
  alertSince: text(),
  lastDeliveredAt: text(),
  lastError: text({ mode: "json" }).$type<LastError>(),
  createdAt: text().notNull(),
  updatedAt: text().notNull(),
});

export const sinkDeliveries = sqliteTable("sink_deliveries", {
  seq: integer().primaryKey(),
  id: text().notNull(),
  sinkId: text().notNull(),
  type: text().$type<DeliveryType>().notNull(),
  about: text().notNull(),
  status: text().$type<SinkDeliveryStatus>().notNull(),
  attempts: integer().notNull(),
  /** How many of its requests the receiver has taken. */
  sent: integer().notNull().default(0),
  /** In milliseconds: the next attempt, or once it is settled, when that was. */
  dueAt: integer().notNull(),
  error: text(),
  createdAt: text().notNull(),
  attemptedAt: text(),
  /** For an event with no record of its own. */
  data: text({ mode: "json" }).$type<object>(),
  rubricKey: text(),
  standing: text().$type<Standing>(),
});

export const alertMarks = sqliteTable("alert_marks", {
  seq: integer().primaryKey(),
  sinkId: text().notNull(),
  evaluationId: text().notNull(),
  rubricKey: text().notNull(),
  standing: text().$type<Standing>().notNull(),
  /** Whether its evaluation has been found to be traffic. */
  counted: integer({ mode: "boolean" }).notNull(),
  /** In milliseconds: when the evaluation ended. */
  at: integer().notNull(),
});

export const passedOver = sqliteTable("passed_over", {
  key: text().primaryKey(),
  rubricId: text().notNull(),
  major: integer(),
  minute: text().notNull(),
  reason: text().$type<"capped" | "agentFailed">().notNull(),
  source: text(),
  agentId: text(),
  count: integer().notNull(),
});
