// Pages of a batch's items that wait in R2. Only the coordinator that wrote a page knows of it.
import { newId } from "../core/ids.ts";
import { bucket } from "./connection.ts";
import { putOnce, withRetries } from "./retry.ts";
import type { Store } from "./store.ts";

/** Sorts after every other prefix, so that an export can end where these begin. */
export const ITEM_PAGES_PREFIX = "waiting/";

export function newItemPageKey(): string {
  return ITEM_PAGES_PREFIX + newId();
}

export function putItemPage(store: Store, key: string, items: object[]): Promise<void> {
  return putOnce(store, key, JSON.stringify(items));
}

export function getItemPage<Item>(store: Store, key: string): Promise<Item[] | undefined> {
  return withRetries(async () => (await bucket(store).get(key))?.json<Item[]>());
}

export function deleteItemPages(store: Store, keys: string[]): Promise<void> {
  return withRetries(() => bucket(store).delete(keys));
}
