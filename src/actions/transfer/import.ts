import { type SQL, sql } from "drizzle-orm";
import type {
  ExportHeader,
  ExportPart,
  ImportEnd,
  ImportProgress,
  RowsPart,
} from "../../api/transfer.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { DAY_MS } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { readEpoch } from "../../engine/library.ts";
import { audited } from "../../store/audit.ts";
import { transact } from "../../store/connection.ts";
import { openErasure } from "../../store/erasure/erasures.ts";
import { listed } from "../../store/lists.ts";
import { appliedMigrations } from "../../store/schema-version.ts";
import {
  DROP_UNFILLED_COMPARISONS,
  withKeysAsComparisons,
} from "../../store/transfer/comparison-keys.ts";
import { findImport, requireImport } from "../../store/transfer/imports.ts";
import { removeStaged, writeObjects } from "../../store/transfer/objects.ts";
import { writeRows } from "../../store/transfer/rows.ts";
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
  await transact(ctx, [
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
  const replies = await transact(
    ctx,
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

/** Stores the next part of a file. One that is stored already changes nothing. */
export async function importPart(
  ctx: Context,
  id: string,
  index: number,
  part: ExportPart,
): Promise<ImportProgress> {
  const progress = await requireImport(ctx, id);
  if (progress.status === "Done" || index < progress.received) return progress;
  if (index !== progress.received) {
    throw new AssayError(409, {
      code: "part_out_of_order",
      message: `The next part of this import is number ${progress.received}.`,
    });
  }
  if ("objects" in part) await writeObjects(ctx, part.objects);
  await transact(ctx, [
    ...("table" in part ? await rowStatements(ctx, withKeysAsComparisons(part)) : []),
    sql`UPDATE imports SET received = max(received, ${index + 1}) WHERE id = ${id}`,
  ]);
  return { ...progress, received: index + 1 };
}

async function rowStatements(ctx: Context, part: RowsPart): Promise<SQL[]> {
  const table = (await readTables(ctx)).find(({ name }) => name === part.table);
  if (!table) refuse("table", `There is no table "${part.table}" to import into.`);
  const unknown = part.columns.find((column) => !table.columns.includes(column));
  if (unknown !== undefined) refuse("columns", `${table.name} has no column "${unknown}".`);
  if (new Set(part.columns).size < part.columns.length) refuse("columns", "One is repeated.");
  const uneven = part.rows.findIndex((row) => row.length !== part.columns.length);
  if (uneven >= 0) refuse(`rows[${uneven}]`, "It needs one value for each column.");
  return withoutTriggers(ctx, [table.name], writeRows(part));
}

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The part", [{ path, message }]);
}

const LEFT_BEHIND = {
  code: "left_behind",
  message: "This was still pending when its installation was exported. Send it again.",
};

/** Ends what was under way at the export, and opens the installation for use. */
export async function finishImport(
  ctx: Context,
  id: string,
  { header, parts }: ImportEnd,
): Promise<ImportProgress> {
  const { status, received } = await requireImport(ctx, id);
  if (received !== parts) {
    throw new AssayError(409, {
      code: "parts_missing",
      message: `This import has ${received} parts, and not ${parts}.`,
    });
  }
  if (status === "Running") {
    await removeStaged(ctx);
    await transact(ctx, [
      ...(await withoutTriggers(ctx, ["evaluations", "batches"], endUnfinished(header))),
      DROP_UNFILLED_COMPARISONS,
      ...eraseLeftovers(header),
      // A copy made to try something out must not speak to the original's sinks.
      sql`UPDATE sinks SET enabled = 0`,
      sql`UPDATE installation
        SET importing = NULL, library = ${header.library}, epoch = hex(randomblob(8))`,
      sql`UPDATE imports SET finished_at = ${now()} WHERE id = ${id}`,
    ]);
  }
  await ctx.scheduler.start();
  await ctx.scheduler.work();
  return requireImport(ctx, id);
}

/** Does for an earlier release's export what the migration does for its database. */
function eraseLeftovers({ migrations }: ExportHeader): SQL[] {
  if (migrations.some((name) => name.endsWith("_erasure.sql"))) return [];
  return [openErasure(newId(), { kind: "leftovers" }, Date.now() + DAY_MS)];
}

/** Jobs live in coordinators, and do not travel. A batch is counted again from what did. */
function endUnfinished({ unfinished }: ExportHeader): SQL[] {
  return [
    sql`UPDATE evaluations
      SET status = 'Failed', error = ${JSON.stringify(LEFT_BEHIND)}, finished_at = ${now()}
      WHERE status <> 'Submitted' AND status = 'Pending'`,
    sql`UPDATE batches SET (submitted, failed) = (
        SELECT count(*) FILTER (WHERE e.status <> 'Failed'), count(*) FILTER (WHERE e.status = 'Failed')
        FROM evaluations AS e WHERE e.batch_id = batches.id AND e.status <> 'Superseded')
      WHERE id IN ${listed(unfinished.batches)}`,
    sql`UPDATE batches SET cancelled = 1 WHERE status = 'Running'`,
    sql`UPDATE sink_deliveries SET status = 'Failed', error = 'It was still unsent at the export.'
      WHERE status = 'Pending'`,
  ];
}
