// What an erasure asks of a source's inbox.

import type { LastError } from "../../api/integrations.ts";
import { now, stableId, timeOfId } from "../../core/ids.ts";
import { ERASED_MESSAGE } from "../../core/stand-ins.ts";
import type { ForgottenDeliveries } from "../../engine/traffic.ts";
import { type DeliveryRow, deliveryView } from "./schema.ts";

const ROWS_PER_CALL = 2000;
const STAND_IN = /^erased:[0-9a-f-]{36}$/;
const IN_SESSION = "seq IN (SELECT delivery FROM session_traces)";

type Found = DeliveryRow & { in_session: number };

/** The id under which an erased delivery stays listed, so that sending it again adds nothing. */
export function deliveryStandIn(id: string): string {
  return STAND_IN.test(id) ? id : `erased:${stableId(id)}`;
}

/** A trace in a session is about the session, and can also be named by its own id. */
export function forgetSubject(
  storage: DurableObjectStorage,
  subjectId: string,
  until: string,
  underWay: ReadonlySet<number>,
): ForgottenDeliveries {
  const about = `received_at <= ?1 AND (subject_id = ?2 OR (id = ?2 AND ${IN_SESSION}))`;
  const all = find(storage, about, until, subjectId);
  const times = [""];
  const rows = all.filter(({ seq }) => !underWay.has(seq));
  for (const row of rows) {
    times.push(...deliveryView(row).evaluationIds.map(timeOfId));
    // An attempt that was cut off may have begun evaluations that it never listed.
    if (row.status === "Waiting" && row.attempts > 0) times.push(now());
    forget(storage, row);
  }
  return { running: rows.length < all.length, lastBegunAt: times.sort().at(-1) ?? "" };
}

/**
 * Erases old deliveries, and says whether more are left. Failed ones are searched for separately,
 * since one may have been Waiting when the walk, whose place is kept as "forgotten", went past it.
 */
export function forgetOlder(storage: DurableObjectStorage, before: string): boolean {
  const isOld = `received_at < ?1 ORDER BY seq LIMIT ${ROWS_PER_CALL}`;
  const failed = find(storage, `status = 'Failed' AND ${isOld}`, before);
  for (const row of failed) forget(storage, row);
  const after = storage.kv.get<number>("forgotten") ?? 0;
  const logged = find(storage, `seq > ?2 AND ${isOld}`, before, after);
  for (const row of logged) if (row.status !== "Waiting") forget(storage, row);
  if (logged.length > 0) storage.kv.put("forgotten", logged.at(-1)?.seq);
  return Math.max(failed.length, logged.length) === ROWS_PER_CALL;
}

function find({ sql }: DurableObjectStorage, where: string, ...values: SqlStorageValue[]): Found[] {
  const query = `SELECT *, ${IN_SESSION} AS in_session FROM deliveries WHERE ${where}`;
  return sql.exec<Found>(query, ...values).toArray();
}

function forget({ sql, kv }: DurableObjectStorage, row: Found): void {
  const { seq, id, status } = row;
  const { error } = deliveryView(row);
  const last = kv.get<LastError>("error");
  if (last && last.message === error?.message)
    kv.put("error", { ...last, message: ERASED_MESSAGE });
  if (status === "Waiting" || status === "Failed") {
    sql.exec("DELETE FROM deliveries WHERE seq = ?", seq);
    return;
  }
  // The id stays where late spans need it, or is the subject's id, which erasure keeps everywhere.
  const keepsId = row.in_session || id === row.subject_id;
  sql.exec(
    "UPDATE OR REPLACE deliveries SET id = ?, type = NULL, error = ? WHERE seq = ?",
    keepsId ? id : deliveryStandIn(id),
    error && JSON.stringify({ code: error.code, message: ERASED_MESSAGE }),
    seq,
  );
}
