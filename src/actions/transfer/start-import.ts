import { type SQL, sql } from "drizzle-orm";
import type { ExportHeader, ImportProgress } from "../../api/transfer.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { readEpoch } from "../../engine/library.ts";
import { audited } from "../../store/audit.ts";
import { appliedMigrations } from "../../store/schema-version.ts";
import { findImport, requireImport } from "../../store/transfer/imports.ts";
import { readTables, withoutTriggers } from "../../store/transfer/schema.ts";

/** Setting an installation up leaves rows here, which the file's are added to. */
const MERGED = ["api_keys", "audit_events"];
/** What ships is replaced by the file's copy. Each has the test for a row that a user has made. */
const STOCKED: Record<string, SQL> = {
  rubric_versions: changed("rubric"),
  rubrics: sql`inline`,
  prompts: sql`NOT shipped`,
  agents: changed("agent"),
};

function changed(noun: string): SQL {
  return sql`EXISTS (SELECT 1 FROM audit_events WHERE action LIKE ${`${noun}.%`})`;
}

/** Begins an import into an unused installation, or says how far this one has got. */
export async function startImport(
  ctx: Context,
  id: string,
  header: ExportHeader,
): Promise<ImportProgress> {
  const begun = await findImport(ctx, id);
  if (begun) return begun;
  await requireKnownSchema(ctx, header);
  // Stores what ships, if nothing has yet, so that no later request does so amid the import.
  await readEpoch(ctx);
  await requireUnused(ctx);
  const stocked = Object.keys(STOCKED);
  const clearing = stocked.map((name) => sql`DELETE FROM ${sql.identifier(name)}`);
  await ctx.transact([
    sql`INSERT INTO imports (id, received, started_at) VALUES (${id}, 0, ${now()})`,
    ...(await withoutTriggers(ctx, stocked, clearing)),
    sql`UPDATE installation SET importing = ${id}, epoch = hex(randomblob(8))`,
    sql`DELETE FROM stats_days`,
    sql`UPDATE stats_progress SET seq = 0`,
    audited(ctx, "installation.import", id, { exportedAt: header.createdAt }),
  ]);
  return requireImport(ctx, id);
}

async function requireKnownSchema(ctx: Context, { migrations }: ExportHeader): Promise<void> {
  const applied = await appliedMigrations(ctx);
  const unknown = migrations.find((name) => !applied.includes(name));
  if (unknown === undefined) return;
  throw new AssayError(409, {
    code: "export_too_new",
    message: `This export was made by a newer Assay: it has migration ${unknown}.`,
    hint: "Upgrade this installation, then import again.",
  });
}

async function requireUnused(ctx: Context): Promise<void> {
  const names = (await readTables(ctx)).map(({ name }) => name);
  const checked = ["imports", ...names.filter((name) => !MERGED.includes(name))];
  const replies = await ctx.transact(
    checked.map(
      (name) =>
        sql`SELECT 1 FROM ${sql.identifier(name)} WHERE ${STOCKED[name] ?? sql`true`} LIMIT 1`,
    ),
  );
  const used = checked.filter((_, index) => replies[index]?.results.length);
  if (used.length === 0) return;
  throw new AssayError(409, {
    code: "import_conflict",
    message: `This installation has data of its own (${used.join(", ")}), so nothing was imported.`,
    hint: "An import does not merge. Use a new data folder (--data) or a new deployment.",
  });
}
