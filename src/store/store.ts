import type { SQLWrapper } from "drizzle-orm";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { SQLiteAsyncDialect } from "drizzle-orm/sqlite-core";
import { LRUCache } from "lru-cache";

export interface Store {
  db: DrizzleD1Database;
  bucket: R2Bucket;
  /** Runs queries or `sql` as one D1 batch, which is D1's only transaction. */
  transact(statements: SQLWrapper[]): Promise<D1Result[]>;
  /** Configuration, kept in the isolate until any of it changes. Undefined is never kept. */
  cached<T>(name: string, load: () => Promise<T>): Promise<T>;
  /** Call after changing configuration that the same request goes on to read. */
  changed(): void;
}

const casing = "snake_case";
const dialect = new SQLiteAsyncDialect({ casing });
const databases = new WeakMap<D1Database, DrizzleD1Database>();
// Values, never promises: a promise dies with the request that made it.
const cache = new LRUCache<string, { value: unknown }>({
  max: 2000,
  // In characters of JSON. A rubric may be a megabyte, and each epoch keeps a copy of its own.
  maxSize: 8_000_000,
  sizeCalculation: (entry) => JSON.stringify(entry).length,
});

/** One request's view of storage. `readEpoch` runs at most once, on the first cached read. */
export function openStore(
  d1: D1Database,
  bucket: R2Bucket,
  readEpoch: (store: Store) => Promise<string>,
): Store {
  const db = databases.get(d1) ?? drizzle(d1, { casing });
  databases.set(d1, db);
  let epoch: Promise<string> | undefined;
  const store: Store = {
    db,
    bucket,
    transact: (statements) =>
      d1.batch(
        statements.map((statement) => {
          const query = dialect.sqlToQuery(statement.getSQL());
          return d1.prepare(query.sql).bind(...query.params);
        }),
      ),
    async cached<T>(name: string, load: () => Promise<T>): Promise<T> {
      epoch ??= readEpoch(store);
      const key = `${await epoch} ${name}`;
      const hit = cache.get(key);
      if (hit) return hit.value as T;
      const value = await load();
      if (value !== undefined) cache.set(key, { value });
      return value;
    },
    changed() {
      epoch = undefined;
    },
  };
  return store;
}
