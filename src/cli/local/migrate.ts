import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { usageError } from "../errors.ts";
import type { Manifest } from "./manifest.ts";
import { type LogLine, startRuntime, storageOf } from "./runtime.ts";

// Wrangler's own table, so that either tool knows what the other applied.
const CREATE_MIGRATIONS_TABLE = `CREATE TABLE IF NOT EXISTS d1_migrations(
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`;

/** Runs the posted statements as one transaction, and answers with the last one's rows. */
const BATCH_WORKER = `export default {
  async fetch(request, { DB }) {
    const statements = (await request.json()).map((sql) => DB.prepare(sql));
    return DB.batch(statements).then(
      (replies) => Response.json(replies.at(-1).results),
      (error) => new Response(error.message, { status: 500 }),
    );
  },
};`;

type RunBatch = (what: string, statements: string[]) => Promise<{ name: string }[]>;

/** Runs before the Worker does, so that no request or alarm meets an old schema. */
export async function migrate(folder: string, manifest: Manifest, log: LogLine): Promise<void> {
  // The migrations table decides. This note beside the database only saves starting workerd.
  const databases = join(storageOf(folder), "d1");
  const note = join(databases, "migrated");
  const names = manifest.migrations.map(({ name }) => name).join("\n");
  if (existsSync(note) && readFileSync(note, "utf8") === names) return;

  const { compatibilityDate, d1Databases } = manifest.worker;
  const worker = { compatibilityDate, d1Databases, modules: true, script: BATCH_WORKER };
  const runtime = await startRuntime(folder, worker, log);
  try {
    await applyPending(manifest, async (what, statements) => {
      const request = { method: "POST", body: JSON.stringify(statements) };
      const reply = await runtime.dispatchFetch("http://localhost/", request);
      if (!reply.ok) throw new Error(`${what} failed, and was undone: ${await reply.text()}`);
      return (await reply.json()) as { name: string }[];
    });
  } finally {
    await runtime.dispose();
  }
  mkdirSync(databases, { recursive: true });
  writeFileSync(note, names);
}

async function applyPending({ migrations }: Manifest, run: RunBatch): Promise<void> {
  const rows = await run("Opening the database", [
    CREATE_MIGRATIONS_TABLE,
    "SELECT name FROM d1_migrations",
  ]);
  const applied = rows.map(({ name }) => name);
  const unknown = applied.find((name) => !migrations.some((known) => known.name === name));
  if (unknown) {
    throw usageError(
      `This data folder was written by a newer Assay: it has migration ${unknown}.`,
      "Upgrade Assay, or choose another folder with --data.",
    );
  }
  for (const { name, statements } of migrations) {
    if (applied.includes(name)) continue;
    const record = `INSERT INTO d1_migrations (name) VALUES ('${name.replaceAll("'", "''")}')`;
    await run(`Migration ${name}`, [...statements, record]);
  }
}
