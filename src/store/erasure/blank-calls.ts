import { bucket } from "../connection.ts";
import { withPacedRetries } from "../retry.ts";
import type { Store } from "../store.ts";

export interface Range {
  start: number;
  length: number;
}

const SPACE = 0x20;

/**
 * Overwrites ranges of an object of raw calls with spaces, so that the neighbours' offsets stay
 * true. An object with nothing else left in it is deleted. It can be repeated.
 */
export async function blankCalls(store: Store, key: string, ranges: Range[]): Promise<void> {
  const isEmpty = await withPacedRetries(() => rewrite(bucket(store), key, ranges));
  if (isEmpty) await withPacedRetries(() => bucket(store).delete(key));
}

/** Streamed, since the calls of a hundred large subjects would not fit in memory. */
async function rewrite(bucket: R2Bucket, key: string, ranges: Range[]): Promise<boolean> {
  const blanked = ranges.reduce((sum, { length }) => sum + length, 0);
  if ((await bucket.head(key))?.size === blanked) return true;
  const object = await bucket.get(key);
  if (!object) return false;
  let position = 0;
  let isEmpty = true;
  const blanking = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      for (const { start, length } of ranges) {
        chunk.fill(SPACE, Math.max(0, start - position), Math.max(0, start + length - position));
      }
      position += chunk.length;
      isEmpty &&= chunk.every((byte) => byte === SPACE);
      output.enqueue(chunk);
    },
  });
  const body = object.body.pipeThrough(blanking).pipeThrough(new FixedLengthStream(object.size));
  // Overwriting a newer version of the object would bring back the calls that were blanked in it.
  const written = await bucket.put(key, body, { onlyIf: { etagMatches: object.etag } });
  if (!written) throw new Error("The object changed while it was being rewritten.");
  return isEmpty;
}
