import { sql } from "drizzle-orm";
import { parse as parseLoosely } from "jsonc-parser";
import { now, timeOfId } from "../core/ids.ts";
import type { Content } from "../subject/content.ts";
import { bucket, db } from "./connection.ts";
import { putOnce, withRetries } from "./retry.ts";
import type { Store } from "./store.ts";

export function payloadKey(digest: string): string {
  return `payloads/${digest}`;
}

export function putPayload(store: Store, digest: string, content: Content): Promise<void> {
  return putOnce(store, payloadKey(digest), JSON.stringify(content));
}

export interface NamedPayload {
  type: string;
  id: string;
  digest: string;
  /** Absent when it is in R2 already. */
  content?: Content;
  /** The evaluation whose raw calls the same request will write, if any. */
  evaluationId?: string;
}

/**
 * Writes payloads whose rows are yet to be committed. Each name is noted first, so that erasure
 * finds its payload even if the row never comes. A name that is the digest needs no note.
 */
export async function putNamedPayloads(store: Store, subjects: NamedPayload[]): Promise<void> {
  const contents = new Map(
    subjects.flatMap(({ digest, content }) => (content ? [[digest, content]] : [])),
  );
  const notes = subjects
    .filter(({ id, digest, content }) => content && id !== digest)
    .map(({ type, id, digest, evaluationId = "" }) => {
      return [type, id, digest, evaluationId, evaluationId ? timeOfId(evaluationId) : now()];
    });
  if (notes.length > 0) {
    await withRetries(() =>
      db(store).run(sql`INSERT OR REPLACE INTO unclaimed_payloads
        SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
        FROM json_each(${JSON.stringify(notes)})`),
    );
  }
  await Promise.all([...contents].map(([digest, content]) => putPayload(store, digest, content)));
}

/** Undefined once it has been erased. */
export function getPayload(store: Store, digest: string): Promise<Content | undefined> {
  return withRetries(async () => (await bucket(store).get(payloadKey(digest)))?.json<Content>());
}

/** As much of a content as its first bytes hold, so that a large one costs no more than a small. */
export async function getPayloadStart(
  store: Store,
  digest: string,
  bytes: number,
): Promise<Content | undefined> {
  const object = await bucket(store).get(payloadKey(digest), { range: { length: bytes } });
  if (!object) return undefined;
  // This parser keeps what it has read of a text that breaks off.
  return object.size > bytes ? parseLoosely(await object.text()) : object.json<Content>();
}
