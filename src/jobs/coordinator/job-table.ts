import { randomHex } from "../../core/hash.ts";
import { formsOfKey } from "../../core/stand-ins.ts";
import type { JobName } from "../../engine/job.ts";
import type { Journal } from "../../models/routing.ts";
import { WAITED_QUEUE } from "./queues.ts";

// A stored format: add to it, and never change what is here. `lane` holds the name of a queue.
const TABLES = `
  CREATE TABLE IF NOT EXISTS jobs (
    seq INTEGER PRIMARY KEY,
    lane TEXT NOT NULL,
    due_at INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    nonce TEXT,
    key TEXT,
    body TEXT NOT NULL
  );
  CREATE INDEX IF NOT EXISTS jobs_by_lane ON jobs (lane, due_at);
  CREATE UNIQUE INDEX IF NOT EXISTS jobs_by_key ON jobs (key) WHERE key IS NOT NULL;
  CREATE TABLE IF NOT EXISTS journal (
    job INTEGER NOT NULL,
    label TEXT NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (job, label)
  ) WITHOUT ROWID;`;

const COLUMNS = "seq, lane AS queue, attempts, nonce, body";

/** A row holds 2 MB. */
const PIECE_BYTES = 1_000_000;

/** The due time of a job that is running, which never comes. */
export const RUNNING = Number.MAX_SAFE_INTEGER;

export type JobRow = { seq: number; queue: string; attempts: number; nonce: string; body: string };

/** A job or a batch's item as it is stored, where its header has the name `occasion`. */
export function toBody({ header, ...job }: { header?: object }): string {
  return JSON.stringify({ ...job, occasion: header });
}

export function fromBody<T>(body: string): T {
  const { occasion, ...job } = JSON.parse(body);
  return occasion ? { ...job, header: occasion } : job;
}

/** The key under which a single evaluation's job is found. */
export function keyOf({ id, idempotencyKey }: JobName): string {
  return idempotencyKey ?? `evaluation ${id}`;
}

/** An evaluation and a comparison may have the same idempotency key. */
export function comparisonKey(idempotencyKey: string): string {
  return `comparison ${idempotencyKey}`;
}

/** A coordinator's record of the jobs that it has accepted, and of their model replies. */
export class JobTable {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(TABLES);
    // Nothing runs in an object that has just been made, so jobs marked as running were cut off.
    sql.exec("UPDATE jobs SET due_at = 0 WHERE due_at = ?", RUNNING);
    // A restart may have brought a mended key, and only an attempt shows that a model is paused.
    for (const queue of this.queues()) if (queue !== WAITED_QUEUE) this.makeDue(queue);
  }

  /** The new job's number, or undefined when its key is taken. */
  add(queue: string, job: object, key: string | null = null): number | undefined {
    const insert = "INSERT OR IGNORE INTO jobs (lane, key, body) VALUES (?, ?, ?) RETURNING seq";
    const [added] = this.#sql.exec<{ seq: number }>(insert, queue, key, toBody(job));
    return added?.seq;
  }

  withKey(key: string): JobRow | undefined {
    const query = `SELECT ${COLUMNS} FROM jobs WHERE key IN (?, ?)`;
    return this.#sql.exec<JobRow>(query, ...formsOfKey(key)).toArray()[0];
  }

  /**
   * Marks the queue's next job as running. The attempt counts from here, in case it crashes the object.
   * A job that was put off and is due goes first, unless `newFirst`.
   */
  take(queue: string, newFirst: boolean): JobRow | undefined {
    const next = "SELECT seq FROM jobs WHERE lane = ?3 AND due_at BETWEEN";
    return this.#sql
      .exec<JobRow>(
        `UPDATE jobs SET due_at = ?1, attempts = attempts + 1, nonce = coalesce(nonce, ?2)
         WHERE seq = coalesce(
           (${next} ?5 AND ?4 ORDER BY due_at, seq LIMIT 1),
           (${next} 0 AND 0 ORDER BY seq LIMIT 1))
         RETURNING ${COLUMNS}`,
        RUNNING,
        randomHex(16),
        queue,
        Date.now(),
        newFirst ? 0 : 1,
      )
      .toArray()[0];
  }

  putOff(seq: number, dueAt: number, attempts: number): void {
    this.#sql.exec("UPDATE jobs SET due_at = ?, attempts = ? WHERE seq = ?", dueAt, attempts, seq);
  }

  /** Makes the jobs that were put off due now. */
  makeDue(queue: string): void {
    const update = "UPDATE jobs SET due_at = 1 WHERE lane = ? AND due_at BETWEEN 2 AND ?";
    this.#sql.exec(update, queue, RUNNING - 1);
  }

  /** The copy counts as tried once, so that its first attempt looks for a stored verdict. */
  standBy(job: object, key: string, dueAt: number): void {
    this.#sql.exec(
      `INSERT INTO jobs (lane, key, body, due_at, attempts) VALUES (?, ?, ?, ?, 1)
       ON CONFLICT (key) WHERE key IS NOT NULL DO UPDATE SET due_at = excluded.due_at WHERE nonce IS NULL`,
      WAITED_QUEUE,
      key,
      toBody(job),
      dueAt,
    );
  }

  standDown(key: string): void {
    this.#sql.exec("DELETE FROM jobs WHERE key = ? AND nonce IS NULL", key);
  }

  countIn(queue: string): number {
    const query = "SELECT count(*) AS jobs FROM jobs WHERE lane = ?";
    return this.#sql.exec<{ jobs: number }>(query, queue).one().jobs;
  }

  /** Whether the queue's jobs have more characters than this. It reads no further than it must. */
  holdsOver(queue: string, characters: number): boolean {
    const query = `SELECT 1 FROM (
      SELECT sum(length(body)) OVER (ROWS UNBOUNDED PRECEDING) AS held FROM jobs WHERE lane = ?
    ) WHERE held > ? LIMIT 1`;
    return this.#sql.exec(query, queue, characters).toArray().length > 0;
  }

  finish(seq: number): void {
    this.#sql.exec("DELETE FROM journal WHERE job = ?", seq);
    this.#sql.exec("DELETE FROM jobs WHERE seq = ?", seq);
  }

  /** Jobs that have begun are kept, as their calls may have been paid for. */
  dropUnstarted(queue: string): void {
    this.#sql.exec("DELETE FROM jobs WHERE lane = ? AND nonce IS NULL", queue);
  }

  /** The queues that hold jobs, found by stepping through the index from one to the next. */
  queues(): string[] {
    const queues: string[] = [];
    const next = "SELECT min(lane) AS queue FROM jobs WHERE lane > ?";
    for (;;) {
      const { queue } = this.#sql.exec<{ queue: string | null }>(next, queues.at(-1) ?? "").one();
      if (queue === null) return queues;
      queues.push(queue);
    }
  }

  /** The keys of a queue's jobs. */
  keysIn(queue: string): Set<string> {
    const query = "SELECT key FROM jobs WHERE lane = ? AND key IS NOT NULL";
    return new Set([...this.#sql.exec<{ key: string }>(query, queue)].map(({ key }) => key));
  }

  /** Keeps bytes that may not fit a row. They lie in the journal, and are deleted with it. */
  attach(seq: number, bytes: Uint8Array): void {
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      const label = `attachment ${String(start).padStart(9, "0")}`;
      const piece = bytes.slice(start, start + PIECE_BYTES).buffer;
      this.#sql.exec("INSERT INTO journal VALUES (?, ?, ?)", seq, label, piece);
    }
  }

  /** Empty once the job has been erased. */
  attachment(seq: number): Blob {
    const query =
      "SELECT entry FROM journal WHERE job = ? AND label GLOB 'attachment *' ORDER BY label";
    const pieces = this.#sql.exec<{ entry: ArrayBuffer }>(query, seq).toArray();
    return new Blob(pieces.map(({ entry }) => entry));
  }

  journalOf({ seq, nonce }: Pick<JobRow, "seq" | "nonce">): Journal {
    const sql = this.#sql;
    return {
      read(label) {
        const query = "SELECT entry FROM journal WHERE job = ? AND label = ?";
        return sql.exec<{ entry: string }>(query, seq, label).toArray()[0]?.entry;
      },
      write(label, entry) {
        // A finished job's number is used again, and a late reply must not answer for that job.
        const insert = `INSERT OR REPLACE INTO journal
          SELECT seq, ?, ? FROM jobs WHERE seq = ? AND nonce = ?`;
        sql.exec(insert, label, entry, seq, nonce);
      },
    };
  }
}
