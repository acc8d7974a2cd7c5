import { LIMITS } from "../core/limits.ts";
import { byteLength, sleep } from "../core/values.ts";
import type { HttpClient } from "./http.ts";

const FIRST_POLL_MS = 50;
export const SLOWEST_POLL_MS = 1000;

/** The routes of one noun. */
export class Resource {
  protected readonly http: HttpClient;

  constructor(http: HttpClient) {
    this.http = http;
  }
}

/** Calls `look` less and less often, until it gives a final state. */
export async function poll<State>(
  look: () => Promise<State>,
  isFinal: (state: State) => boolean,
  signal?: AbortSignal,
): Promise<State> {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.5, SLOWEST_POLL_MS)) {
    signal?.throwIfAborted();
    const next = Date.now() + pause;
    const state = await look();
    if (isFinal(state)) return state;
    await sleep(Math.max(0, next - Date.now()));
  }
}

/** Up to `most` items from `offset` on, and no more than fit easily in one request. */
export function partAt<Item>(items: readonly Item[], offset: number, most: number): Item[] {
  const part: Item[] = [];
  let bytes = 0;
  for (const item of items.slice(offset, offset + most)) {
    bytes += byteLength(JSON.stringify(item));
    if (bytes > LIMITS.requestBytes / 4 && part.length > 0) break;
    part.push(item);
  }
  return part;
}
