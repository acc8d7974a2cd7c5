import { sql } from "drizzle-orm";
import type { Storage } from "../../../api/service.ts";
import { now, timeOfId } from "../../../core/ids.ts";
import { addDays, dayStart } from "../../../core/periods.ts";
import { db, readColumn, transact } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { beginMoving } from "./move.ts";
import { REVIEW_RECALLED } from "./recalled.ts";

// When evaluations move to the archive unasked: by age each day, and whenever D1 is filling up.

const USUAL_AGE_DAYS = 90;
/** Every query is exact and unlimited on live rows, so with no age set a history this short stays. */
const USUALLY_LIVE = 250_000;
/** Of the database's limit: moving starts past the first share, and aims for the second. */
const [FULL_ENOUGH, AIM] = [0.5, 0.4];
const CHECK_EVERY_MS = 600_000;

const RECALLED = sql`(SELECT count(*) FROM evaluations WHERE segment IS NOT NULL)`;
const LIVE = sql`((SELECT count(*) FROM evaluations) - ${RECALLED})`;

/** A query that gives a row when the size of the database is due to be checked. */
export const roomCheckDue = () =>
  sql`SELECT 1 FROM archive_progress WHERE check_at <= ${Date.now()}`;

export async function databaseBytes(store: Store): Promise<number> {
  return (await db(store).run(sql`SELECT 1`)).meta.size_after;
}

export async function readStorage(store: Store): Promise<Storage> {
  const [reply] = await transact(store, [
    sql`SELECT ${LIVE} AS live, (SELECT coalesce(sum(count), 0) FROM archive_segments)
      - (SELECT count(*) FROM archive_changes WHERE id NOT IN (SELECT id FROM evaluations)) AS archived`,
  ]);
  const { results, meta } = reply as D1Result<Omit<Storage, "databaseBytes">>;
  return { databaseBytes: meta.size_after, live: 0, archived: 0, ...results[0] };
}

/** The time of the row that has this many newer ones in D1, if there is one. */
async function timeBehind(store: Store, newer: number): Promise<string | undefined> {
  const [id] = await readColumn(
    store,
    sql`SELECT id FROM evaluations ORDER BY id DESC LIMIT 1 OFFSET ${newer}`,
  );
  return id && timeOfId(id);
}

/** The daily move. It ends at a midnight, so that a day's segments are full. */
export async function beginMovingByAge(store: Store, days: number | null): Promise<void> {
  const aged = addDays(now(), -(days ?? USUAL_AGE_DAYS));
  const surplus = days === null ? await timeBehind(store, USUALLY_LIVE) : aged;
  const moving = surplus
    ? [beginMoving(dayStart(surplus.localeCompare(aged) < 0 ? surplus : aged))]
    : [];
  await transact(store, [...moving, REVIEW_RECALLED]);
}

/** When a check is due, and D1 is filling up, has the oldest of its evaluations moved. */
export async function makeRoom(store: Store, limit: number): Promise<void> {
  const { meta } = await db(store).run(sql`UPDATE archive_progress
    SET check_at = ${Date.now() + CHECK_EVERY_MS} WHERE check_at <= ${Date.now()}`);
  if (meta.changes === 0 || meta.size_after <= FULL_ENOUGH * limit) return;
  const [live] = await readColumn<number>(
    store,
    sql`SELECT ${LIVE} FROM archive_progress WHERE move_before IS NULL`,
  );
  const before =
    live && (await timeBehind(store, Math.floor((live * AIM * limit) / meta.size_after)));
  if (before) await db(store).run(beginMoving(before));
}
