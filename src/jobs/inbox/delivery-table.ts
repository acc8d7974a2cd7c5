import type { Handled } from "../../actions/sources/judge.ts";
import type { Page } from "../../api/common.ts";
import {
  type DeliveryError,
  type DeliveryStatus,
  SourceCounts,
  type SourceDelivery,
} from "../../api/sources.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { addDays } from "../../core/periods.ts";
import type { InboxQuery, Parcel } from "../../engine/traffic.ts";
import { utcDay } from "../../integrations/sampling.ts";
import { toPage } from "../../store/paging.ts";
import { deliveryStandIn } from "./forgetting.ts";
import { type ClosedSession, OpenSessions } from "./open-sessions.ts";
import { addPart, type DeliveryRow, deliveryView, INBOX_SCHEMA } from "./schema.ts";

/** A root span ends last, so a trace without one is still running, or sends its root elsewhere. */
const ROOTLESS_WAIT_MS = 300_000;
const EXPIRED_AT_ONCE = 5000;
/** A late span may give a trace in one of these states something to judge. */
const STILL_OPEN: DeliveryStatus[] = ["Waiting", "Ignored", "Failed"];

/** When a delivery's record is deleted: on the hour, so that one alarm deletes many. */
function expiryOf(status: DeliveryStatus): number {
  const days = status === "Failed" ? LIMITS.failedDeliveryDays : LIMITS.deliveryDays;
  return new Date(addDays(now(), days)).setUTCMinutes(60, 0, 0);
}

/** What one attempt is about: a delivery, or the traces of a session. */
export interface Attempt {
  rows: DeliveryRow[];
  session?: ClosedSession;
}

/** An inbox's record of its deliveries. Every method is synchronous, and so atomic. */
export class DeliveryTable {
  readonly #sql: SqlStorage;
  readonly sessions: OpenSessions;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    this.sessions = new OpenSessions(sql);
    sql.exec(INBOX_SCHEMA);
  }

  #rows(query: string, ...values: SqlStorageValue[]): DeliveryRow[] {
    return this.#sql.exec<DeliveryRow>(query, ...values).toArray();
  }

  #count(name: string): void {
    this.#sql.exec("INSERT INTO counts VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1", name);
  }

  find(id: string): DeliveryRow | undefined {
    return this.#rows("SELECT * FROM deliveries WHERE id = ?", id)[0];
  }

  /** Says whether the parcel brought anything new. */
  add(parcel: Parcel): boolean {
    const erased = parcel.trace ? undefined : this.find(deliveryStandIn(parcel.id));
    const known = erased ?? this.find(parcel.id);
    const open = !known || (parcel.trace && this.#takesSpans(known));
    const added = open && (this.#addParts(known ?? this.#insert(parcel), parcel) || !known);
    if (!added) this.#count("duplicates");
    return Boolean(added);
  }

  /** A late span may let a Filtered trace through, unless the filter refused its whole session. */
  #takesSpans({ id, status }: DeliveryRow): boolean {
    if (status === "Filtered") return this.sessions.keysOf([id]).length === 0;
    return STILL_OPEN.includes(status);
  }

  #insert({ id, type, subjectId, reason }: Parcel): DeliveryRow {
    const insert = `INSERT INTO deliveries (id, type, subject_id, status, due_at, received_at, error)
      VALUES (?, ?, ?, 'Ignored', ?, ?, ?) RETURNING *`;
    const error = reason ? JSON.stringify(reason) : null;
    const values = [id, type ?? null, subjectId ?? null, expiryOf("Ignored"), now(), error];
    return this.#sql.exec<DeliveryRow>(insert, ...values).one();
  }

  #addParts(row: DeliveryRow, { parts, trace }: Parcel): boolean {
    let { bytes } = row;
    for (const [name, part] of Object.entries(parts)) {
      // Past the limit a trace stops growing, and fails rather than be judged in part.
      if (bytes <= LIMITS.traceBytes && addPart(this.#sql, row.seq, name, part)) {
        bytes += part.length;
      }
    }
    if (bytes === row.bytes && !(trace?.rooted && !row.rooted)) return false;
    const rooted = row.rooted === 1 || trace?.rooted === true;
    const wait = trace ? Math.max(trace.settleMs, rooted ? 0 : ROOTLESS_WAIT_MS) : 0;
    const dueAt = Date.now() + wait;
    this.#sql.exec(
      `UPDATE deliveries SET status = 'Waiting', error = NULL, attempts = 0, due_at = ?, bytes = ?,
         rooted = ? WHERE seq = ?`,
      dueAt,
      bytes,
      Number(rooted),
      row.seq,
    );
    if (trace) this.sessions.noteGrowth(row, trace, dueAt);
    return true;
  }

  due(limit: number): string[] {
    const query = `SELECT id FROM deliveries WHERE (status = 'Waiting') = 1 AND due_at <= ?
      ORDER BY due_at LIMIT ?`;
    return this.#rows(query, Date.now(), limit).map(({ id }) => id);
  }

  /**
   * Counts an attempt before it is made, in case it crashes the inbox. Undefined if the delivery is
   * no longer due, or waits for its session. `begun` has the sessions that this round has begun.
   */
  beginAttempt(
    id: string,
    sessionIdleMs: number | undefined,
    begun: Set<string>,
  ): Attempt | undefined {
    const query = "SELECT * FROM deliveries WHERE id = ? AND status = 'Waiting' AND due_at <= ?";
    const [row] = this.#rows(query, id, Date.now());
    const session = row ? this.sessions.decide(row, sessionIdleMs) : "wait";
    if (session === "alone") {
      const update = "UPDATE deliveries SET attempts = attempts + 1 WHERE id = ? RETURNING *";
      return { rows: this.#rows(update, id) };
    }
    if (session === "wait" || begun.has(session.key)) return undefined;
    begun.add(session.key);
    return { rows: this.sessions.beginAttempt(session), session };
  }

  /** A trace that grew during its attempt stays Waiting, unless its evaluations have begun. */
  settle(row: DeliveryRow, { status, subjectId, evaluationIds = [], error }: Handled): void {
    const ids = new Set([...JSON.parse(row.evaluation_ids), ...evaluationIds]);
    this.#sql.exec(
      `UPDATE deliveries SET status = ?1, due_at = ?2, subject_id = coalesce(?3, subject_id),
         evaluation_ids = ?4, error = ?5, bytes = iif(?1 = 'Failed', bytes, 0)
       WHERE seq = ?6 AND (bytes = ?7 OR ?1 = 'Sampled')`,
      status,
      expiryOf(status),
      subjectId ?? null,
      JSON.stringify([...ids]),
      error ? JSON.stringify(error) : null,
      row.seq,
      row.bytes,
    );
  }

  /** A trace that grew during its attempt keeps the time that its new spans gave it. */
  putOff({ seq, bytes }: DeliveryRow, delayMs: number, error: DeliveryError): void {
    const update = "UPDATE deliveries SET due_at = ?, error = ? WHERE seq = ? AND bytes = ?";
    this.#sql.exec(update, Date.now() + delayMs, JSON.stringify(error), seq, bytes);
  }

  /** False when the day's cap is reached. A delivery or session takes one place, however often tried. */
  takePlaceUnderCap(rows: DeliveryRow[], dailyCap = Number.POSITIVE_INFINITY): boolean {
    if (rows.some(({ capped_on }) => capped_on !== null)) return true;
    const day = utcDay(Date.now());
    const [counted] = this.#sql.exec<{ n: number }>("SELECT n FROM counts WHERE name = ?", day);
    if ((counted?.n ?? 0) >= dailyCap) return false;
    // Deletes earlier days' counts. A date sorts before every named count, such as "received".
    if (!counted) this.#sql.exec("DELETE FROM counts WHERE name < ?", day);
    this.#count(day);
    for (const { seq } of rows) {
      this.#sql.exec("UPDATE deliveries SET capped_on = ? WHERE seq = ?", day, seq);
    }
    return true;
  }

  replay(ids?: string[]): number {
    const before = this.counts().failed;
    this.#sql.exec(
      `UPDATE deliveries SET status = 'Waiting', due_at = ?1, attempts = 0, error = NULL
       WHERE status = 'Failed' AND (?2 IS NULL OR id IN (SELECT value FROM json_each(?2)))`,
      Date.now(),
      ids ? JSON.stringify(ids) : null,
    );
    return before - this.counts().failed;
  }

  remove(id: string): boolean {
    return this.#rows("DELETE FROM deliveries WHERE id = ? RETURNING seq", id).length > 0;
  }

  removeExpired(): void {
    const expired = `SELECT seq FROM deliveries WHERE (status = 'Waiting') = 0 AND due_at <= ? LIMIT ?`;
    this.#sql.exec(`DELETE FROM deliveries WHERE seq IN (${expired})`, Date.now(), EXPIRED_AT_ONCE);
  }

  /** When there is next something to judge or to delete. */
  nextDue(): number | null {
    const first = "SELECT min(due_at) AS at FROM deliveries WHERE (status = 'Waiting') =";
    const query = `SELECT min(at) AS at FROM (${first} 1 UNION ALL ${first} 0)`;
    return this.#sql.exec<{ at: number | null }>(query).one().at;
  }

  counts(): SourceCounts {
    const found = new Map(this.#sql.exec("SELECT name, n FROM counts").raw<[string, number]>());
    const names = Object.keys(SourceCounts.shape);
    return SourceCounts.parse(
      Object.fromEntries(names.map((name) => [name, found.get(name) ?? 0])),
    );
  }

  list({ status, limit, before }: InboxQuery): Page<SourceDelivery> {
    const rows = this.#rows(
      `SELECT * FROM deliveries WHERE ${status ? "status = ?1" : "?1 IS NULL"} AND seq < ?2
       ORDER BY seq DESC LIMIT ?3`,
      status ?? null,
      before ?? Number.MAX_SAFE_INTEGER,
      limit + 1,
    );
    return toPage(rows, limit, ({ seq }) => seq, deliveryView);
  }
}
