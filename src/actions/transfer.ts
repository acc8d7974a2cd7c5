import pLimit from "p-limit";
import { z } from "zod";
import {
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportHeader,
  type ExportPage,
  type ExportPart,
  type ExportStart,
  type ImportEnd,
  type ImportProgress,
  type RowsPart,
} from "../api/transfer.ts";
import { AssayError, invalid } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import type { Context } from "../engine/context.ts";
import { readEpoch } from "../engine/library.ts";
import { appliedMigrations } from "../store/probes.ts";
import { sourceIds } from "../store/sources.ts";
import { isStillAt, markExport } from "../store/transfer/exports.ts";
import {
  beginImport,
  endImport,
  findImport,
  refuseWhileImporting,
  requireImport,
  withKeysAsComparisons,
  writePart,
} from "../store/transfer/imports.ts";
import { readObjects } from "../store/transfer/objects.ts";
import { readRows, readTables, type Table } from "../store/transfer/rows.ts";

export async function startExport(ctx: Context): Promise<ExportStart> {
  await refuseWhileImporting(ctx);
  const sourceDeliveries = await countHeldDeliveries(ctx);
  const { marks, library, revision, batches, ...counts } = await markExport(ctx);
  return {
    header: {
      format: EXPORT_FORMAT,
      version: EXPORT_VERSION,
      createdAt: now(),
      migrations: await appliedMigrations(ctx),
      library,
      unfinished: { ...counts, batches: JSON.parse(batches), sourceDeliveries },
    },
    cursor: JSON.stringify({ marks, revision, pass: 0 }),
  };
}

async function countHeldDeliveries(ctx: Context): Promise<number> {
  const summaries = await pLimit(5).map(await sourceIds(ctx), (id) =>
    ctx.traffic.inbox(id).summary(),
  );
  return summaries.reduce((sum, { counts }) => sum + counts.waiting + counts.failed, 0);
}

/** The next part: rows first, then objects, so that whatever a row names is there to be read. */
export async function readExport(ctx: Context, text: string): Promise<ExportPage> {
  const cursor = parseCursor(text);
  const table = (await readTables(ctx)).flatMap(passesOver)[cursor.pass];
  const page = await (table ? rowsPage(ctx, table, cursor) : objectsPage(ctx, cursor));
  if (await isStillAt(ctx, cursor.revision, page.nextCursor === null)) return page;
  throw new AssayError(409, {
    code: "export_overtaken",
    message:
      "Data was erased or archived, a test or suite was changed, or Assay was upgraded during the export.",
    hint: "Export again.",
  });
}

/** A row may refer to a later row of its own table, so such links come in a second pass. */
function passesOver(table: Table): Table[] {
  const links = table.references.flatMap((to) => (to.table === table.name ? to.from : []));
  const unlinked = { ...table, columns: table.columns.filter((name) => !links.includes(name)) };
  return links.length > 0 ? [unlinked, table] : [table];
}

async function rowsPage(ctx: Context, table: Table, cursor: Cursor): Promise<ExportPage> {
  const { part, last } = await readRows(ctx, table, cursor.marks, cursor.row);
  return {
    part: part.rows.length > 0 ? part : null,
    nextCursor: JSON.stringify({ ...cursor, pass: cursor.pass + (last ? 0 : 1), row: last }),
  };
}

async function objectsPage(ctx: Context, cursor: Cursor): Promise<ExportPage> {
  const { objects, next } = await readObjects(ctx, cursor.object);
  return {
    part: objects.length > 0 ? { objects } : null,
    nextCursor: next ? JSON.stringify({ ...cursor, object: next }) : null,
  };
}

/** All that an export knows between requests. */
const Cursor = z.object({
  marks: z.record(z.string(), z.number()),
  revision: z.string(),
  /** Counts the passes over tables. After the last come the objects. */
  pass: z.int().min(0),
  row: z.array(z.union([z.string(), z.number(), z.null()])).optional(),
  object: z.object({ after: z.string().optional(), offset: z.int().min(0) }).default({ offset: 0 }),
});
type Cursor = z.infer<typeof Cursor>;

function parseCursor(text: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(text));
  } catch {
    throw new AssayError(400, {
      code: "invalid_cursor",
      message: "This is not a cursor of an export.",
      hint: "Send the last reply's cursor as it came, or begin with POST /v1/exports.",
    });
  }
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
