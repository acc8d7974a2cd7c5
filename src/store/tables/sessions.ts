import { sqliteTable, text } from "drizzle-orm/sqlite-core";

export const sessions = sqliteTable("sessions", {
  hash: text().primaryKey(),
  kind: text({ enum: ["session", "link"] }).notNull(),
  callerId: text().notNull(),
  expiresAt: text().notNull(),
});
