import { sql } from "drizzle-orm";
import { audited } from "../audit.ts";
import { db, transact } from "../connection.ts";
import { recallForLive } from "../history/statistics/rollup.ts";
import { ALLOW_MOVES, holdMoves, PENDING_COUNT } from "../history/transfer.ts";
import type { Store, StoreWithCaller } from "../store.ts";
import { type Marks, readTables } from "./rows.ts";

/** Changes when rows that an export has read no longer fit those that it has yet to read. */
const REVISION = sql`SELECT json_array(
  (SELECT total(erased + removed + records + comparisons) FROM erasures),
  (SELECT max(id) FROM audit_events
    WHERE action LIKE 'suite.%' OR action LIKE 'test.%' OR action = 'comparison.erase'),
  (SELECT revision FROM archive_progress),
  (SELECT max(name) FROM d1_migrations)) AS revision`;

interface Start {
  library: string | null;
  revision: string;
  /** What is unfinished. `batches` is a JSON list of ids. */
  evaluations: number;
  batches: string;
  sinkDeliveries: number;
}

/** Fixes, in one transaction, where each table ends and what work is under way. */
export async function markExport(store: StoreWithCaller): Promise<Start & { marks: Marks }> {
  // The archive's share of the daily totals travels, so it must be up to date.
  await recallForLive(store);
  const numbered = (await readTables(store)).filter(({ order }) => order[0] === "rowid");
  const ends = numbered.map(({ name }) => {
    const table = sql.identifier(name);
    return sql`(SELECT coalesce(max(rowid), 0) FROM ${table}) AS ${table}`;
  });
  const replies = await transact(store, [
    sql`SELECT ${sql.join(ends, sql`, `)}`,
    sql`SELECT library, (${REVISION}) AS revision, ${PENDING_COUNT} AS evaluations,
      (SELECT json_group_array(id) FROM batches WHERE status = 'Running') AS batches,
      (SELECT count(*) FROM sink_deliveries WHERE status = 'Pending') AS sinkDeliveries
      FROM installation`,
    holdMoves(),
    audited(store, "installation.export", "installation"),
  ]);
  const [marks, start] = replies.map(({ results }) => results[0]) as [Marks, Start];
  return { ...start, marks };
}

/** After each page: whether it fits the earlier ones. An export that ends, or does not, lets moves go on. */
export async function isStillAt(store: Store, revision: string, isLast: boolean): Promise<boolean> {
  const isSame = (await db(store).get<{ revision: string }>(REVISION)).revision === revision;
  await db(store).run(isSame && !isLast ? holdMoves() : ALLOW_MOVES);
  return isSame;
}
