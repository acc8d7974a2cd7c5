import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { callsKey } from "../../store/history/calls.ts";
import { commit, type Judged, removeCallsIfUncommitted } from "../../store/history/commit.ts";
import type { EvaluationRow } from "../../store/history/evaluations.ts";

// The objects of raw calls whose commit has begun and is not known to have ended.
const TABLES =
  "CREATE TABLE IF NOT EXISTS unsure_objects (key TEXT PRIMARY KEY, ids TEXT NOT NULL) WITHOUT ROWID";

const GROUP_SIZE = 100;
/** How long a verdict may wait for others to share its commit. The journal keeps it safe. */
const LINGER_MS = {
  /** A caller is waiting, so the verdict also goes ahead of those that wait. */
  now: 0,
  /** An earlier attempt failed, and another failure must not fail a whole group. */
  alone: 0,
  /** Nothing else in its queue is being judged. */
  last: 0,
  /** Others in its queue are being judged. */
  soon: 25,
  /** Its queue is full, so more are sure to follow. */
  later: 500,
};

export type Urgency = keyof typeof LINGER_MS;

interface Waiting extends PromiseWithResolvers<EvaluationRow> {
  judged: Judged;
  urgency: Urgency;
  dueAt: number;
}

/** Commits verdicts in groups: one R2 object and one D1 batch for all that are ready. */
export class Committer {
  readonly #sql: SqlStorage;
  readonly #open: () => Context;
  readonly #waiting: Waiting[] = [];
  #writingKey: string | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(storage: SqlStorage, open: () => Context) {
    this.#sql = storage;
    this.#open = open;
    storage.exec(TABLES);
  }

  commit(judged: Judged, urgency: Urgency): Promise<EvaluationRow> {
    const dueAt = Date.now() + LINGER_MS[urgency];
    const waiting = { judged, urgency, dueAt, ...Promise.withResolvers<EvaluationRow>() };
    if (urgency === "now") this.#waiting.unshift(waiting);
    else this.#waiting.push(waiting);
    this.#schedule();
    return waiting.promise;
  }

  #schedule(): void {
    if (this.#waiting.length === 0 || this.#writingKey) return;
    if (this.#timer) clearTimeout(this.#timer);
    const full = this.#waiting.length >= GROUP_SIZE;
    const waitMs = full ? 0 : Math.min(...this.#waiting.map(({ dueAt }) => dueAt)) - Date.now();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#write(), waitMs);
    else void this.#write();
  }

  async #write(): Promise<void> {
    const firstAlone = this.#waiting.findIndex(({ urgency }) => urgency === "alone");
    const group = this.#waiting.splice(
      0,
      Math.min(GROUP_SIZE, firstAlone < 0 ? GROUP_SIZE : firstAlone || 1),
    );
    const verdicts = group.map(({ judged }) => judged);
    const key = callsKey(newId());
    this.#writingKey = key;
    try {
      const ids = JSON.stringify(verdicts.map(({ row }) => row.id));
      this.#sql.exec("INSERT INTO unsure_objects VALUES (?, ?)", key, ids);
      const rows = await commit(this.#open(), verdicts, { key });
      this.#sql.exec("DELETE FROM unsure_objects WHERE key = ?", key);
      for (const [index, row] of rows.entries()) group[index]?.resolve(row);
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
    this.#writingKey = undefined;
    this.#schedule();
  }

  #interrupted(): { key: string; ids: string }[] {
    const query = "SELECT * FROM unsure_objects WHERE key <> ? LIMIT 20";
    return this.#sql.exec<{ key: string; ids: string }>(query, this.#writingKey ?? "").toArray();
  }

  hasInterrupted(): boolean {
    return this.#interrupted().length > 0;
  }

  /** A commit that was cut off may have left raw calls that no row names, and no erasure would find. */
  async cleanUpInterrupted(): Promise<void> {
    for (const { key, ids } of this.#interrupted()) {
      await removeCallsIfUncommitted(this.#open(), key, JSON.parse(ids));
      this.#sql.exec("DELETE FROM unsure_objects WHERE key = ?", key);
    }
  }
}
