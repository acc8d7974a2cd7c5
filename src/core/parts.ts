import { LIMITS } from "./limits.ts";
import { byteLength } from "./values.ts";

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
