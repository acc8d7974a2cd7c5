// What a sink's alert counts. A trigger marks each evaluation that ends without a pass.

import { and, eq, gt, inArray, type SQL, sql } from "drizzle-orm";
import type { AlertReport, Standing, Tally } from "../../api/sinks.ts";
import { timeOfId } from "../../core/ids.ts";
import { db, readValue, transact } from "../connection.ts";
import type { SinkRow } from "../sinks.ts";
import type { Store } from "../store.ts";
import { alertMarks } from "../tables/traffic.ts";
import { attemptStatus, hasEarlier, isJudged, isOfKind } from "./statistics/population.ts";

const SIFTED_AT_ONCE = 2000;

/**
 * As in every figure, judging a record again adds nothing: its first verdict counts, and "could not
 * judge" counts only on its first attempt.
 */
const IS_NEW_TRAFFIC = sql`${isOfKind({}, "e")} AND NOT ${hasEarlier(
  sql`${isOfKind({}, "other")} AND iif(alert_marks.standing = 'failure',
    ${isJudged("other")}, ${attemptStatus("other")} IN ('Submitted', 'Failed'))`,
)}`;

/** Keeps those of the new marks that are traffic, and deletes the rest and any from before a time. */
export async function siftMarks(store: Store, sinkId: string, keptFrom: number): Promise<void> {
  const isNew = sql`seq IN (SELECT seq FROM alert_marks WHERE sink_id = ${sinkId} AND counted = 0
    ORDER BY at, seq LIMIT ${SIFTED_AT_ONCE})`;
  await transact(store, [
    sql`UPDATE alert_marks SET counted = 1, at = iif(EXISTS (SELECT 1 FROM evaluations AS e
      WHERE e.id = alert_marks.evaluation_id AND ${IS_NEW_TRAFFIC}), at, 0) WHERE ${isNew}`,
    // Those that are not traffic have just been given the time 0.
    sql`DELETE FROM alert_marks WHERE sink_id = ${sinkId} AND counted = 1 AND at < ${keptFrom}`,
  ]);
}

export async function dropMarks(store: Store, sinkId: string): Promise<void> {
  await db(store).delete(alertMarks).where(eq(alertMarks.sinkId, sinkId));
}

interface Window {
  sinkId: string;
  standings: Standing[];
  /** In milliseconds. */
  since: number;
}

function within({ sinkId, standings, since }: Window): SQL | undefined {
  return and(
    eq(alertMarks.sinkId, sinkId),
    eq(alertMarks.counted, true),
    gt(alertMarks.at, since),
    inArray(alertMarks.standing, standings),
  );
}

/** Counts no further than `most`, since this is asked every few seconds. */
export function countMarks(store: Store, window: Window, most: number): Promise<number> {
  return readValue(
    store,
    sql`SELECT count(*) FROM (SELECT 1 FROM alert_marks WHERE ${within(window)} LIMIT ${most})`,
  );
}

/** Tallies the rows of a FROM clause that has `rubric_key` and `standing`. `id` is the evaluation's. */
export async function readTallies(store: Store, id: SQL, rows: SQL): Promise<Tally[]> {
  const tallies = await db(store).all<Tally>(sql`
    SELECT rubric_key AS rubricKey, standing, count(*) AS count, min(${id}) AS "from"
    FROM ${rows} GROUP BY 1, 2`);
  return tallies.map((tally) => ({ ...tally, from: timeOfId(tally.from) }));
}

export function tallyMarks(store: Store, window: Window): Promise<Tally[]> {
  return readTallies(store, sql`evaluation_id`, sql`alert_marks WHERE ${within(window)}`);
}

/** Fires or clears the alert and queues the message, together. A repeat does nothing. */
export async function turnAlert(store: Store, sink: SinkRow, report: AlertReport): Promise<void> {
  const { firedAt, clearedAt } = report;
  const isUnchanged = sql`id = ${sink.id} AND alert_since IS ${sink.alertSince}
    AND config -> 'alert' IS NOT NULL`;
  await transact(store, [
    sql`INSERT INTO sink_deliveries (sink_id, type, about, data)
      SELECT id, ${clearedAt ? "alert.cleared" : "alert.fired"}, ${firedAt}, ${JSON.stringify(report)}
      FROM sinks WHERE ${isUnchanged}`,
    sql`UPDATE sinks SET alert_since = ${clearedAt ? null : firedAt} WHERE ${isUnchanged}`,
  ]);
}
