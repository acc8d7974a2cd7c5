import type { Content } from "../subject/content.ts";
import { putOnce } from "./objects.ts";
import { withRetries } from "./retry.ts";
import type { Store } from "./store.ts";

export function payloadKey(digest: string): string {
  return `payloads/${digest}`;
}

export function putPayload(store: Store, digest: string, content: Content): Promise<void> {
  return putOnce(store, payloadKey(digest), JSON.stringify(content));
}

/** Undefined once it has been erased. */
export function getPayload({ bucket }: Store, digest: string): Promise<Content | undefined> {
  return withRetries(async () => (await bucket.get(payloadKey(digest)))?.json<Content>());
}
