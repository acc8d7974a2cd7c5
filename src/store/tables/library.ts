import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AgentLink } from "../../api/agents.ts";
import type { Scope } from "../../api/keys.ts";
import type { VersionStatus } from "../../api/rubrics.ts";
import type { JudgeExample, PromptKind } from "../../evaluators/contract.ts";
import type { ModelProfile } from "../../models/profile.ts";
import type { Rubric } from "../../rubric/schema.ts";
import type { Bump } from "../../rubric/version.ts";

// Constraints, indexes and triggers are stated once, in migrations/.

export const installation = sqliteTable("installation", {
  id: integer().primaryKey(),
  epoch: text().notNull(),
  /** A hash of the shipped rubrics and prompts that have been stored. */
  library: text(),
  /** The id of the import that is under way. */
  importing: text(),
});

export const rubrics = sqliteTable("rubrics", {
  id: text().primaryKey(),
  key: text().notNull(),
  name: text().notNull(),
  inline: integer({ mode: "boolean" }).notNull(),
  createdAt: text().notNull(),
});

export const rubricVersions = sqliteTable("rubric_versions", {
  id: text().primaryKey(),
  rubricId: text().notNull(),
  status: text().$type<VersionStatus>().notNull(),
  major: integer(),
  minor: integer(),
  patch: integer(),
  bump: text().$type<Bump>(),
  hash: text().notNull(),
  createdAt: text().notNull(),
  publishedAt: text(),
  body: text({ mode: "json" }).$type<Rubric>().notNull(),
});

export const prompts = sqliteTable("prompts", {
  kind: text().$type<PromptKind>().notNull(),
  name: text().notNull(),
  revision: integer().notNull(),
  hash: text().notNull(),
  shipped: integer({ mode: "boolean" }).notNull(),
  createdAt: text().notNull(),
  models: text({ mode: "json" }).$type<string[]>().notNull(),
  /** Each example's content is in R2, under its digest. */
  examples: text({ mode: "json" })
    .$type<(Omit<JudgeExample, "content"> & { taught?: true })[]>()
    .notNull(),
  template: text().notNull(),
});

export const models = sqliteTable("models", {
  id: text().primaryKey(),
  profile: text({ mode: "json" }).$type<ModelProfile>().notNull(),
  updatedAt: text().notNull(),
});

export const apiKeys = sqliteTable("api_keys", {
  id: text().primaryKey(),
  name: text().notNull(),
  hash: text().notNull(),
  prefix: text().notNull(),
  scopes: text({ mode: "json" }).$type<Scope[]>().notNull(),
  requestsPerMinute: integer(),
  createdAt: text().notNull(),
  revokedAt: text(),
  /** The first key of the line that this one replaces. */
  actsAs: text(),
});

export const auditEvents = sqliteTable("audit_events", {
  id: text().primaryKey(),
  actorId: text().notNull(),
  actorName: text().notNull(),
  action: text().notNull(),
  target: text().notNull(),
  details: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
  createdAt: text().notNull(),
});

export const agents = sqliteTable("agents", {
  name: text().primaryKey(),
  description: text().notNull(),
  updatedAt: text().notNull(),
  links: text({ mode: "json" }).$type<AgentLink[]>().notNull(),
});

export const sessions = sqliteTable("sessions", {
  hash: text().primaryKey(),
  kind: text({ enum: ["session", "link"] }).notNull(),
  callerId: text().notNull(),
  expiresAt: text().notNull(),
});

export const imports = sqliteTable("imports", {
  id: text().primaryKey(),
  received: integer().notNull(),
  startedAt: text().notNull(),
  finishedAt: text(),
});
