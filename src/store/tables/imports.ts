import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const imports = sqliteTable("imports", {
  id: text().primaryKey(),
  received: integer().notNull(),
  startedAt: text().notNull(),
  finishedAt: text(),
});
