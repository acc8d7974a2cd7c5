import { sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AgentLink } from "../../api/agents.ts";

export const agents = sqliteTable("agents", {
  name: text().primaryKey(),
  description: text().notNull(),
  updatedAt: text().notNull(),
  links: text({ mode: "json" }).$type<AgentLink[]>().notNull(),
});
