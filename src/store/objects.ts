import { sleep } from "../core/values.ts";
import { bucket } from "./connection.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";

const TOO_MANY_WRITES = /\b10058\b/;
const WRITE_INTERVAL_MS = 1000;

/**
 * Writes an R2 object whose key decides its content. R2 takes one write a second to a key, and
 * whoever got there first, perhaps our own try whose answer was lost, wrote the same.
 */
export function putOnce(store: Store, key: string, content: string | Blob): Promise<void> {
  return withRetries(async () => {
    try {
      await bucket(store).put(key, content);
    } catch (error) {
      if (!TOO_MANY_WRITES.test(String(error))) throw error;
      if (await bucket(store).head(key)) return;
      await sleep(WRITE_INTERVAL_MS);
      throw error;
    }
  });
}
