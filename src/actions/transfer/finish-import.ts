import { type SQL, sql } from "drizzle-orm";
import type { ExportHeader, ImportEnd, ImportProgress } from "../../api/transfer.ts";
import { AssayError } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { DAY_MS } from "../../core/periods.ts";
import type { Context } from "../../engine/context.ts";
import { openErasure } from "../../store/erasure/erasures.ts";
import { listed } from "../../store/lists.ts";
import { requireImport } from "../../store/transfer/imports.ts";
import { removeStaged } from "../../store/transfer/objects.ts";
import { withoutTriggers } from "../../store/transfer/schema.ts";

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
    await ctx.transact([
      ...(await withoutTriggers(ctx, ["evaluations", "batches"], endUnfinished(header))),
      ...eraseLeftovers(header),
      // A copy made to try something out must not speak to the original's sinks.
      sql`UPDATE sinks SET enabled = 0`,
      sql`UPDATE installation
        SET importing = NULL, library = ${header.library}, epoch = hex(randomblob(8))`,
      sql`UPDATE imports SET finished_at = ${now()} WHERE id = ${id}`,
    ]);
  }
  await ctx.traffic.scheduleChores();
  await ctx.eraser.work();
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
