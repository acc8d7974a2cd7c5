import type { Content } from "../subject/content.ts";
import { getPayload } from "./payloads.ts";
import type { Store } from "./store.ts";

/** A Worker may have six connections waiting. */
export const READS_AT_ONCE = 5;
export const PAYLOADS_PER_READ = 500;
/** With five of the largest subjects on top, this still fits a call to a Durable Object. */
const CHARACTERS_PER_READ = 2_000_000;

/** The contents of the first of these digests, as many as fit one reply. Null for one that is erased. */
export async function firstPayloads(store: Store, digests: string[]): Promise<(Content | null)[]> {
  const contents: (Content | null)[] = [];
  const most = Math.min(digests.length, PAYLOADS_PER_READ);
  for (let room = CHARACTERS_PER_READ; room > 0 && contents.length < most; ) {
    const next = digests.slice(contents.length, contents.length + READS_AT_ONCE);
    const read = await Promise.all(next.map(async (one) => (await getPayload(store, one)) ?? null));
    room -= JSON.stringify(read).length;
    contents.push(...read);
  }
  return contents;
}
