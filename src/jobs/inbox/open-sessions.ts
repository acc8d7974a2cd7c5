import type { DeliveryError } from "../../api/sources.ts";
import { newId } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { HOUR_MS } from "../../core/periods.ts";
import type { TraceFacts } from "../../engine/traffic.ts";
import type { DeliveryRow } from "./schema.ts";

const SESSION_OPEN: DeliveryError = {
  code: "session_open",
  message: "It waits for the rest of its session, and is judged with it.",
};

/** Traces that are judged together. `key` names them in their evaluations' idempotency keys. */
export interface ClosedSession {
  sessionId: string;
  key: string;
}

type Member = Pick<DeliveryRow, "seq" | "bytes" | "received_at"> &
  Record<"came_at" | "settled_at", number>;

/** The first traces that stay within a session's limits, and whether they fill it. */
function withinLimits(members: Member[]): { fitting: Member[]; isFull: boolean } {
  let bytes = 0;
  const fitting = members.slice(0, LIMITS.sessionTraces).filter((member, index) => {
    bytes += member.bytes;
    return index === 0 || bytes <= LIMITS.sessionBytes;
  });
  const isFull = fitting.length === LIMITS.sessionTraces || fitting.length < members.length;
  return { fitting, isFull };
}

/**
 * Which traces share a session, and when a session is over. Each trace stays a delivery of its
 * own, with its spans. Closing a session fixes its traces before anything is judged, so an attempt
 * that is repeated after a crash judges the same ones. Every method is synchronous, and so atomic.
 */
export class OpenSessions {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  /** A session id that comes with the root span replaces one that came with an inner span. */
  noteGrowth(
    row: DeliveryRow,
    { sessionId, beganAt, rooted }: TraceFacts,
    settledAt: number,
  ): void {
    const { seq } = row;
    if (row.status === "Ignored") this.reopen(seq);
    if (sessionId !== undefined) {
      this.#sql.exec(
        `INSERT INTO session_traces (delivery, session, began_at) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET session = ?2 WHERE ?4 AND closed_as IS NULL`,
        seq,
        sessionId,
        beganAt,
        Number(rooted),
      );
    }
    const [member] = this.#sql.exec<{ session: string }>(
      `UPDATE session_traces SET began_at = min(began_at, ?), came_at = ?, settled_at = ?
       WHERE delivery = ? RETURNING session`,
      beganAt,
      Date.now(),
      settledAt,
      seq,
    );
    if (!member) return;
    this.#sql.exec("UPDATE deliveries SET subject_id = ? WHERE seq = ?", member.session, seq);
  }

  /** A Waiting trace that was left out of its session's subject goes with the next traces. */
  reopen(seq: number): void {
    this.#sql.exec(
      `UPDATE session_traces SET closed_as = NULL
       WHERE delivery = ?1 AND (SELECT status FROM deliveries WHERE seq = ?1) = 'Waiting'`,
      seq,
    );
  }

  /** What is to be done with a delivery that is due, by the source's setting as it is now. */
  decide(row: DeliveryRow, idleMs: number | undefined): ClosedSession | "alone" | "wait" {
    const [member] = this.#sql.exec<{ session: string; closed_as: string | null }>(
      "SELECT session, closed_as FROM session_traces WHERE delivery = ?",
      row.seq,
    );
    if (!member) return "alone";
    const { session: sessionId, closed_as: key } = member;
    if (key !== null && (idleMs !== undefined || this.#mayHaveEvaluations(key)))
      return { sessionId, key };
    if (idleMs !== undefined) return this.#closeIfOver(sessionId, idleMs);
    this.#sql.exec("DELETE FROM session_traces WHERE delivery = ?", row.seq);
    this.#sql.exec("UPDATE deliveries SET subject_id = id WHERE seq = ?", row.seq);
    return "alone";
  }

  /** Whether a session has evaluations: listed ones, or any that a cut-off attempt may have begun. */
  #mayHaveEvaluations(key: string): boolean {
    const query = `SELECT 1 FROM session_traces JOIN deliveries ON seq = delivery
      WHERE closed_as = ? AND ((status = 'Waiting' AND attempts > 0) OR evaluation_ids <> '[]')`;
    return this.#sql.exec(query, key).toArray().length > 0;
  }

  #closeIfOver(sessionId: string, idleMs: number): ClosedSession | "wait" {
    const now = Date.now();
    const members = this.#sql
      .exec<Member>(
        `SELECT seq, bytes, received_at, came_at, settled_at
         FROM session_traces JOIN deliveries ON seq = delivery
         WHERE session = ? AND closed_as IS NULL ORDER BY began_at, id`,
        sessionId,
      )
      .toArray();
    let [idleAt, oldAt] = [0, Number.POSITIVE_INFINITY];
    for (const { came_at, settled_at, received_at } of members) {
      idleAt = Math.max(idleAt, came_at + idleMs, settled_at);
      oldAt = Math.min(oldAt, Date.parse(received_at) + LIMITS.sessionHours * HOUR_MS);
    }
    const overAt = Math.min(idleAt, oldAt);
    const settled = members.filter(({ settled_at }) => settled_at <= now);
    const { fitting, isFull } = withinLimits(settled);
    if (isFull || overAt <= now) return { sessionId, key: this.#close(fitting) };
    this.#sql.exec(
      `UPDATE deliveries SET due_at = ?, error = ? WHERE due_at <= ?
       AND seq IN (SELECT delivery FROM session_traces WHERE session = ? AND closed_as IS NULL)`,
      overAt,
      JSON.stringify(SESSION_OPEN),
      now,
      sessionId,
    );
    return "wait";
  }

  #close(members: Member[]): string {
    const key = `session:${newId()}`;
    const seqs = JSON.stringify(members.map(({ seq }) => seq));
    const listed = "IN (SELECT value FROM json_each(?))";
    this.#sql.exec(`UPDATE session_traces SET closed_as = ? WHERE delivery ${listed}`, key, seqs);
    this.#sql.exec(`UPDATE deliveries SET due_at = 0, error = NULL WHERE seq ${listed}`, seqs);
    return key;
  }

  /** Counts an attempt at a session's traces, and gives them in the order that they began. */
  beginAttempt({ key }: ClosedSession): DeliveryRow[] {
    this.#sql.exec(
      `UPDATE deliveries SET status = 'Waiting', attempts = attempts + 1
       WHERE seq IN (SELECT delivery FROM session_traces WHERE closed_as = ?)
         AND +status IN ('Waiting', 'Failed')`,
      key,
    );
    const query = `SELECT deliveries.* FROM session_traces JOIN deliveries ON seq = delivery
      WHERE closed_as = ? AND +status = 'Waiting' ORDER BY began_at, id`;
    return this.#sql.exec<DeliveryRow>(query, key).toArray();
  }

  /** Makes every open session due for another look, after the source's idle time has changed. */
  reconsider(): void {
    this.#sql.exec(`UPDATE deliveries SET due_at = settled_at, error = NULL
      FROM session_traces WHERE seq = delivery AND closed_as IS NULL AND +status = 'Waiting'`);
  }

  /** The keys of the closed sessions that these deliveries are in. */
  keysOf(ids: string[]): string[] {
    const query = `SELECT DISTINCT closed_as FROM deliveries JOIN session_traces ON seq = delivery
      WHERE id IN (SELECT value FROM json_each(?)) AND closed_as IS NOT NULL`;
    return [...this.#sql.exec(query, JSON.stringify(ids)).raw<[string]>()].flat();
  }
}
