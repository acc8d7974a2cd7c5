import { retry } from "../core/retry.ts";
import { sleep } from "../core/values.ts";
import { bucket } from "./connection.ts";
import type { Store } from "./store.ts";

/** For writes that are safe to repeat. D1 and R2 both fail now and then, and ask to be retried. */
export function withRetries<T>(write: () => Promise<T>): Promise<T> {
  return retry(write, { retries: 3, minTimeout: 50, factor: 3, randomize: true });
}

/** For an R2 key that may have just been written, since R2 takes one write a second to a key. */
export function withPacedRetries<T>(write: () => Promise<T>): Promise<T> {
  return retry(write, { retries: 3, minTimeout: 1100, factor: 1 });
}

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
