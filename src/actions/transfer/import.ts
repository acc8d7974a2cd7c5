import type {
  ExportHeader,
  ExportPart,
  ImportEnd,
  ImportProgress,
  RowsPart,
} from "../../api/transfer.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { readEpoch } from "../../engine/library.ts";
import { appliedMigrations } from "../../store/schema-version.ts";
import { withKeysAsComparisons } from "../../store/transfer/comparison-keys.ts";
import {
  beginImport,
  endImport,
  findImport,
  requireImport,
  writePart,
} from "../../store/transfer/imports.ts";
import { readTables } from "../../store/transfer/schema.ts";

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
  await beginImport(ctx, id, header);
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
  const current = "table" in part ? withKeysAsComparisons(part) : part;
  if ("table" in current) await requireFitting(ctx, current);
  await writePart(ctx, id, index, current);
  return { ...progress, received: index + 1 };
}

async function requireFitting(ctx: Context, part: RowsPart): Promise<void> {
  const table = (await readTables(ctx)).find(({ name }) => name === part.table);
  if (!table) refuse("table", `There is no table "${part.table}" to import into.`);
  const unknown = part.columns.find((column) => !table.columns.includes(column));
  if (unknown !== undefined) refuse("columns", `${table.name} has no column "${unknown}".`);
  if (new Set(part.columns).size < part.columns.length) refuse("columns", "One is repeated.");
  const uneven = part.rows.findIndex((row) => row.length !== part.columns.length);
  if (uneven >= 0) refuse(`rows[${uneven}]`, "It needs one value for each column.");
}

function refuse(path: string, message: string): never {
  throw invalid("invalid_request", "The part", [{ path, message }]);
}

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
  if (status === "Running") await endImport(ctx, id, header);
  await ctx.scheduler.start();
  await ctx.scheduler.work();
  return requireImport(ctx, id);
}
