// A stored format: add to it, and never change what is here. `passes` holds the permits.
const TABLES = `
  CREATE TABLE IF NOT EXISTS passes (
    id TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    reserved REAL NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS starts (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS spending (day TEXT PRIMARY KEY, cost REAL NOT NULL) WITHOUT ROWID;`;

/** A permit ends this long after its holder was last heard from. */
export const LEASE_MS = 15_000;

const today = (): string => new Date().toISOString().slice(0, 10);

type Held = { calls: number; reserved: number; firstExpiry: number | null };

/** What one model's limiter must remember across a restart: permits, recent calls and spending. */
export class ModelUsage {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(TABLES);
  }

  grant(id: string, reserved: number): void {
    this.#sql.exec("INSERT INTO passes VALUES (?, ?, ?)", id, Date.now() + LEASE_MS, reserved);
  }

  /** False when there is no such permit. */
  renew(id: string): boolean {
    const update = "UPDATE passes SET expires_at = ? WHERE id = ? RETURNING id";
    return this.#sql.exec(update, Date.now() + LEASE_MS, id).toArray().length > 0;
  }

  /** Ends a permit and counts its call's cost. A repeat has no effect. */
  release(id: string, cost: number): void {
    const released = this.#sql.exec("DELETE FROM passes WHERE id = ? RETURNING id", id).toArray();
    if (released.length > 0) this.#spend(cost);
  }

  /** A holder that died had probably made its call, so what was reserved counts as spent. */
  expire(): void {
    const remove = "DELETE FROM passes WHERE expires_at <= ? RETURNING reserved";
    const expired = this.#sql.exec<{ reserved: number }>(remove, Date.now()).toArray();
    for (const { reserved } of expired) this.#spend(reserved);
  }

  held(): Held {
    const totals = `SELECT count(*) AS calls, total(reserved) AS reserved,
      min(expires_at) AS firstExpiry FROM passes`;
    return this.#sql.exec<Held>(totals).one();
  }

  /** Notes that a call starts now, and keeps only the latest `kept`. */
  noteStart(kept: number): void {
    const insert = "INSERT INTO starts (at) VALUES (?) RETURNING seq";
    const { seq } = this.#sql.exec<{ seq: number }>(insert, Date.now()).one();
    this.#sql.exec("DELETE FROM starts WHERE seq <= ?", seq - kept);
  }

  /** When an earlier call started. A `back` of 1 is the latest call, 2 the one before it. */
  startedAt(back: number): number | undefined {
    const query = "SELECT at FROM starts WHERE seq = (SELECT max(seq) FROM starts) + 1 - ?";
    return this.#sql.exec<{ at: number }>(query, back).toArray()[0]?.at;
  }

  spentToday(): number {
    const query = "SELECT total(cost) AS cost FROM spending WHERE day = ?";
    return this.#sql.exec<{ cost: number }>(query, today()).one().cost;
  }

  #spend(cost: number): void {
    if (cost === 0) return;
    const add = "INSERT INTO spending VALUES (?, ?) ON CONFLICT DO UPDATE SET cost = cost + ?";
    this.#sql.exec(add, today(), cost, cost);
  }
}
