import { hash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync, gzipSync } from "node:zlib";
import { checkout, scratchFolder } from "./cli.ts";

export function migrationHashes() {
  const folder = join(checkout, "migrations");
  const textOf = (name) => readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n");
  return Object.fromEntries(
    readdirSync(folder)
      .sort()
      .map((name) => [name, hash("sha256", textOf(name))]),
  );
}

/** A data folder's storage, and the key that its secrets are sealed under, as one file. */
export function packFolder(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter(
    (path) =>
      /^(storage|encryption-key)/.test(path) &&
      !path.endsWith("-shm") &&
      statSync(join(folder, path)).isFile(),
  );
  const files = paths.map((path) => [path, readFileSync(join(folder, path), "latin1")]);
  return gzipSync(JSON.stringify(files), { level: 9 });
}

export function readPacked(file) {
  return JSON.parse(gunzipSync(readFileSync(file)).toString());
}

export function unpackFolder(file) {
  const files = readPacked(file).map(([path, bytes]) => [path, Buffer.from(bytes, "latin1")]);
  return scratchFolder(Object.fromEntries(files));
}

/** The databases of a data folder's D1, or of its Durable Objects of one class. */
export function databasesOf(folder, className) {
  const name = new RegExp(`${className}.[0-9a-f]{64}\\.sqlite$`);
  const paths = readdirSync(folder, { recursive: true }).filter((path) => name.test(path));
  return paths.map((path) => join(folder, path));
}

const ADDRESS_COLUMNS = {
  Coordinator: ["jobs.body", "batches.body"],
  D1DatabaseObject: ["models.profile", "batches.plan", "sinks.config"],
};

/** Jobs and settings hold addresses, and the servers that a fixture was made with are gone. */
export function moveServer(folder, oldUrl, newUrl) {
  for (const [className, columns] of Object.entries(ADDRESS_COLUMNS)) {
    for (const file of databasesOf(folder, className)) {
      const database = new DatabaseSync(file);
      for (const [table, column] of columns.map((name) => name.split("."))) {
        database
          .prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`)
          .run(oldUrl, newUrl);
      }
      database.close();
    }
  }
}

/** "subject step", for a model call about a subject that says "This is [its name]." */
export function callName({ messages, tools, response_format: format }) {
  const [, subject] = /This is \[([\w-]+)\]/.exec(JSON.stringify(messages));
  if (tools) return `${subject} turn-${messages.filter(({ role }) => role === "tool").length + 1}`;
  const criteria = format.json_schema.schema.properties.criteria?.properties ?? {};
  return `${subject} ${Object.keys(criteria).join("+")}`;
}
