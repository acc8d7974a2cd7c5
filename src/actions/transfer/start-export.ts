import { sql } from "drizzle-orm";
import pLimit from "p-limit";
import { EXPORT_FORMAT, EXPORT_VERSION, type ExportStart } from "../../api/transfer.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { type Cursor, UPHEAVALS } from "../../engine/transfer/cursor.ts";
import { audited } from "../../store/audit.ts";
import { appliedMigrations } from "../../store/schema-version.ts";
import { refuseWhileImporting } from "../../store/transfer/imports.ts";
import { readTables } from "../../store/transfer/schema.ts";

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
  const replies = await ctx.transact([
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

async function countHeldDeliveries({ db, traffic }: Context): Promise<number> {
  const sources = await db.all<{ id: string }>(sql`SELECT id FROM sources`);
  const summaries = await pLimit(5).map(sources, ({ id }) => traffic.inbox(id).summary());
  return summaries.reduce((sum, { counts }) => sum + counts.waiting + counts.failed, 0);
}
