import type { SQLWrapper } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Caller } from "../core/caller.ts";
import { CONNECTION, type Connected, type Connection } from "./connection.ts";

/** What the functions of this folder take first. It gives no way to query anything directly. */
export interface Store extends Connected {
  /** Configuration, kept in the isolate until any of it changes. Undefined is never kept. */
  cached<T>(name: string, load: () => Promise<T>): Promise<T>;
  /** Call after changing configuration that the same request goes on to read. */
  changed(): void;
}

/** For what is audited, or depends on who asks. */
export interface StoreWithCaller extends Store {
  caller: Caller;
}

/** A statement that one function of this folder makes, for another to commit in its transaction. */
export type Write = SQLWrapper;

// Values, never promises: a promise dies with the request that made it.
const cache = new LRUCache<string, { value: unknown }>({
  max: 2000,
  // In characters of JSON. A rubric may be a megabyte, and each epoch keeps a copy of its own.
  maxSize: 8_000_000,
  sizeCalculation: (entry) => JSON.stringify(entry).length,
});

/** One request's view of storage. `readEpoch` runs at most once, on the first cached read. */
export function openStore(
  connection: Connection,
  readEpoch: (store: Store) => Promise<string>,
): Store {
  let epoch: Promise<string> | undefined;
  const store: Store = {
    [CONNECTION]: connection,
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
