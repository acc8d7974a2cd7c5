import { sql } from "drizzle-orm";
import pLimit from "p-limit";
import { z } from "zod";
import {
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportPage,
  type ExportStart,
} from "../../api/transfer.ts";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { appliedMigrations } from "../../store/schema-version.ts";
import { refuseWhileImporting } from "../../store/transfer/imports.ts";
import { readObjects } from "../../store/transfer/objects.ts";
import { readRows } from "../../store/transfer/rows.ts";
import { readTables, type Table } from "../../store/transfer/schema.ts";

/** Changes when rows that an has read no longer fit those that it has yet to read. */
const UPHEAVALS = sql`SELECT json_array(
  (SELECT total(erased + removed + records + comparisons) FROM erasures),
  (SELECT max(id) FROM audit_events
    WHERE action LIKE 'suite.%' OR action LIKE 'test.%' OR action = 'comparison.erase'),
  (SELECT max(name) FROM d1_migrations)) AS upheavals`;

const STATE = sql`SELECT library,
  (SELECT count(*) FROM evaluations WHERE status <> 'Submitted' AND status = 'Pending') AS evaluations,
  (SELECT json_group_array(id) FROM batches WHERE status = 'Running') AS batches,
  (SELECT count(*) FROM sink_deliveries WHERE status = 'Pending') AS sinkDeliveries,
  (${UPHEAVALS}) AS upheavals
  FROM installation`;

type State = Record<"batches" | "upheavals", string> &
  Record<"evaluations" | "sinkDeliveries", number> & { library: string | null };

/** Fixes, in one transaction, where each table ends and what work is under way. */
export async function startExport(ctx: Context): Promise<ExportStart> {
  await refuseWhileImporting(ctx);
  const numbered = (await readTables(ctx)).filter(({ order }) => order[0] === "rowid");
  const ends = numbered.map(({ name }) => {
    const table = sql.identifier(name);
    return sql`(SELECT coalesce(max(rowid), 0) FROM ${table}) AS ${table}`;
  });
  const sourceDeliveries = await countHeldDeliveries(ctx);
  const replies = await transact(ctx, [
    sql`SELECT ${sql.join(ends, sql`, `)}`,
    STATE,
    audited(ctx, "installation.export", "installation"),
  ]);
  const [marks, state] = replies.map(({ results }) => results[0]) as [Cursor["marks"], State];
  const { library, upheavals, batches, ...counts } = state;
  return {
    header: {
      format: EXPORT_FORMAT,
      version: EXPORT_VERSION,
      createdAt: now(),
      migrations: await appliedMigrations(ctx),
      library,
      unfinished: { ...counts, batches: JSON.parse(batches), sourceDeliveries },
    },
    cursor: JSON.stringify({ marks, upheavals, pass: 0 }),
  };
}

async function countHeldDeliveries(ctx: Context): Promise<number> {
  const sources = await db(ctx).all<{ id: string }>(sql`SELECT id FROM sources`);
  const summaries = await pLimit(5).map(sources, ({ id }) => ctx.traffic.inbox(id).summary());
  return summaries.reduce((sum, { counts }) => sum + counts.waiting + counts.failed, 0);
}

/** The next part: rows first, then objects, so that whatever a row names is there to be read. */
export async function readExport(ctx: Context, text: string): Promise<ExportPage> {
  const cursor = parseCursor(text);
  const table = (await readTables(ctx)).flatMap(passesOver)[cursor.pass];
  const page = await (table ? rowsPage(ctx, table, cursor) : objectsPage(ctx, cursor));
  const { upheavals } = await db(ctx).get<{ upheavals: string }>(UPHEAVALS);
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

/** All that an export knows between requests. */
const Cursor = z.object({
  marks: z.record(z.string(), z.number()),
  upheavals: z.string(),
  /** Counts the passes over tables. After the last come the objects. */
  pass: z.int().min(0),
  row: z.array(z.union([z.string(), z.number(), z.null()])).optional(),
  object: z.object({ after: z.string().optional(), offset: z.int().min(0) }).default({ offset: 0 }),
});
export type Cursor = z.infer<typeof Cursor>;

export function parseCursor(text: string): Cursor {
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
