import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { is } from "drizzle-orm";
import { toSnakeCase } from "drizzle-orm/casing";
import { getTableConfig, SQLiteTable } from "drizzle-orm/sqlite-core";
import { expect, it } from "vitest";

const MIGRATIONS = new URL("../../migrations/", import.meta.url);

/** Each table's columns, as "TYPE" or "TYPE NOT NULL". Generated columns are left out. */
function migrated() {
  const database = new DatabaseSync(":memory:");
  for (const name of readdirSync(MIGRATIONS).sort()) {
    database.exec(readFileSync(new URL(name, MIGRATIONS), "utf8"));
  }
  const columns = database
    .prepare(`SELECT t.name AS owner, c.* FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
      WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'`)
    .all();
  const tables = {};
  for (const { owner, name, type, notnull, pk } of columns) {
    tables[owner] = { ...tables[owner], [name]: notnull || pk ? `${type} NOT NULL` : type };
  }
  return tables;
}

function defined() {
  const modules = import.meta.glob("../../src/store/tables/*.ts", { eager: true });
  const tables = {};
  for (const value of Object.values(modules).flatMap(Object.values)) {
    if (!is(value, SQLiteTable)) continue;
    const { name: owner, columns } = getTableConfig(value);
    for (const column of columns.filter(({ generated }) => !generated)) {
      const type = column.getSQLType().toUpperCase();
      const name = toSnakeCase(column.name);
      tables[owner] = { ...tables[owner], [name]: column.notNull ? `${type} NOT NULL` : type };
    }
  }
  return tables;
}

it("defines exactly the tables and columns that the migrations make", () => {
  expect(defined()).toEqual(migrated());
});
