import { type SQL, sql } from "drizzle-orm";
import type { ExportPart, ImportProgress, RowsPart } from "../../api/transfer.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { requireImport } from "../../store/transfer/imports.ts";
import { writeObjects } from "../../store/transfer/objects.ts";
import { writeRows } from "../../store/transfer/rows.ts";
import { readTables, withoutTriggers } from "../../store/transfer/schema.ts";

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
  await ctx.transact([
    ...("table" in part ? await rowStatements(ctx, part) : []),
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
