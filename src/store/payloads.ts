import { sleep } from "../core/values.ts";
import type { Content } from "../subject/content.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";

const TOO_MANY_WRITES = /\b10058\b/;
const WRITE_INTERVAL_MS = 1000;

export function payloadKey(digest: string): string {
  return `payloads/${digest}`;
}

export function putPayload({ bucket }: Store, digest: string, content: Content): Promise<void> {
  const key = payloadKey(digest);
  const json = JSON.stringify(content);
  return withRetries(async () => {
    try {
      await bucket.put(key, json);
    } catch (error) {
      if (!TOO_MANY_WRITES.test(String(error))) throw error;
      // R2 takes one write a second to a key. Whoever got there first wrote the same content.
      if (await bucket.head(key)) return;
      await sleep(WRITE_INTERVAL_MS);
      throw error;
    }
  });
}

/** Undefined once it has been erased. */
export function getPayload({ bucket }: Store, digest: string): Promise<Content | undefined> {
  return withRetries(async () => (await bucket.get(payloadKey(digest)))?.json<Content>());
}
