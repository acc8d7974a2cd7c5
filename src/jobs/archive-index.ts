import { DurableObject } from "cloudflare:workers";
import type {
  ArchiveIndex as Index,
  IndexEntry,
  IndexHit,
} from "../store/history/archive/terms.ts";

// A hash has 60 bits, so it travels as text.
const HASHES = "SELECT key AS at, CAST(value AS INTEGER) AS hash FROM json_each(?1)";
const ENTRIES = "SELECT CAST(value ->> 0 AS INTEGER), value ->> 1, ?1 FROM json_each(?2)";

/** Says which segments of the archive have a term. It holds hashes, and never a subject's text. */
export class ArchiveIndex extends DurableObject implements Index {
  constructor(state: DurableObjectState, env: Cloudflare.Env) {
    super(state, env);
    state.storage.sql.exec(`CREATE TABLE IF NOT EXISTS entries (
      hash INTEGER NOT NULL, variant INTEGER NOT NULL, segment INTEGER NOT NULL,
      PRIMARY KEY (hash, segment, variant)) WITHOUT ROWID`);
  }

  #rows<Row extends number[]>(query: string, ...values: unknown[]): Row[] {
    const bound = values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));
    return [...this.ctx.storage.sql.exec(query, ...bound).raw<Row>()];
  }

  async add(segment: number, entries: IndexEntry[]): Promise<void> {
    this.#rows(`INSERT OR IGNORE INTO entries ${ENTRIES}`, segment, entries);
  }

  async remove(segment: number, entries: IndexEntry[]): Promise<void> {
    this.#rows(
      `DELETE FROM entries WHERE (hash, variant, segment) IN (${ENTRIES})`,
      segment,
      entries,
    );
  }

  async ends(hashes: string[], first: number, last: number): Promise<IndexHit[]> {
    const hits = this.#rows<[number, number]>(
      `SELECT DISTINCT at, segment FROM (
        SELECT at, segment, row_number() OVER alike AS place,
          count(*) OVER (PARTITION BY at, variant) AS total
        FROM (${HASHES}) CROSS JOIN entries USING (hash)
        WINDOW alike AS (PARTITION BY at, variant ORDER BY segment)
      ) WHERE place <= ?2 OR place > total - ?3`,
      hashes,
      first,
      last,
    );
    return hits.map(([at, segment]) => ({ at, segment }));
  }

  async unerased(hashes: string[]): Promise<number[]> {
    return this.#rows(
      `SELECT at FROM (${HASHES}) AS wanted
      WHERE EXISTS (SELECT 1 FROM entries WHERE hash = wanted.hash AND variant % 2 = 1)`,
      hashes,
    ).flat();
  }

  async withAny(hashes: string[], after: number, limit: number): Promise<number[]> {
    return this.#rows(
      `SELECT DISTINCT segment FROM (${HASHES}) CROSS JOIN entries USING (hash)
      WHERE segment > ?2 ORDER BY segment LIMIT ?3`,
      hashes,
      after,
      limit,
    ).flat();
  }

  async withAll(hashes: string[], most: number, among?: number[]): Promise<number[] | null> {
    const segmentsOf = (hash: string): number[] =>
      this.#rows(
        "SELECT DISTINCT segment FROM entries WHERE hash = CAST(?1 AS INTEGER) LIMIT ?2",
        hash,
        most + 1,
      ).flat();
    const candidates =
      among ??
      hashes
        .values()
        .map(segmentsOf)
        .find(({ length }) => length <= most);
    if (!candidates) return null;
    return this.#rows(
      `SELECT candidate.value FROM json_each(?2) AS candidate WHERE NOT EXISTS (
        SELECT 1 FROM (${HASHES}) AS wanted WHERE NOT EXISTS (
          SELECT 1 FROM entries WHERE hash = wanted.hash AND segment = candidate.value))`,
      hashes,
      candidates,
    ).flat();
  }
}
