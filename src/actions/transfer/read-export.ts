import type { ExportPage } from "../../api/transfer.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { type Cursor, parseCursor, UPHEAVALS } from "../../engine/transfer/cursor.ts";
import { readObjects } from "../../store/transfer/objects.ts";
import { readRows } from "../../store/transfer/rows.ts";
import { readTables, type Table } from "../../store/transfer/schema.ts";

/** The next part: rows first, then objects, so that whatever a row names is there to be read. */
export async function readExport(ctx: Context, text: string): Promise<ExportPage> {
  const cursor = parseCursor(text);
  const table = (await readTables(ctx)).flatMap(passesOver)[cursor.pass];
  const page = await (table ? rowsPage(ctx, table, cursor) : objectsPage(ctx, cursor));
  const { upheavals } = await ctx.db.get<{ upheavals: string }>(UPHEAVALS);
  if (upheavals === cursor.upheavals) return page;
  throw new AssayError(409, {
    code: "export_overtaken",
    message:
      "Data was erased, a test or suite was changed, or Assay was upgraded during the export.",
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
