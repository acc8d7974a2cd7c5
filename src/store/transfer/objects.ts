import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import pLimit from "p-limit";
import type { ObjectPiece } from "../../api/transfer.ts";
import { bucket } from "../connection.ts";
import { SEGMENTS_PREFIX } from "../history/archive/segments.ts";
import { indexIfSegment } from "../history/transfer.ts";
import { ITEM_PAGES_PREFIX } from "../item-pages.ts";
import { withPacedRetries, withRetries } from "../retry.ts";
import type { Store } from "../store.ts";

/** The object to go on with, and how much of it has been read. */
interface ObjectPlace {
  after?: string;
  offset: number;
}

const OBJECTS_PER_PART = 500;
/** Part of the file format: the pieces of a larger object are this long, but for the last. */
const PIECE_BYTES = 4 * 2 ** 20;
/** An import reads each through to index it, which takes longer than its size suggests. */
const SEGMENTS_PER_PART = 10;
const AT_ONCE = 5;
const STAGED = "imports/";

export async function readObjects(
  store: Store,
  { after, offset }: ObjectPlace,
): Promise<{ objects: ObjectPiece[]; next?: ObjectPlace }> {
  const listing = await listExported(store, after);
  const [first] = listing.objects;
  if (!first) return { objects: [], next: undefined };
  if (first.size > PIECE_BYTES) {
    const objects = await readPiece(bucket(store), first, offset);
    const end = offset + PIECE_BYTES;
    return {
      objects,
      next: end < first.size ? { after, offset: end } : { after: first.key, offset: 0 },
    };
  }
  let bytes = 0;
  const fitting = listing.objects.filter(({ key, size }) => {
    bytes += key.startsWith(SEGMENTS_PREFIX)
      ? Math.max(size, PIECE_BYTES / SEGMENTS_PER_PART)
      : size;
    return bytes <= PIECE_BYTES;
  });
  const pieces = await pLimit(AT_ONCE).map(fitting, (object) =>
    readPiece(bucket(store), object, 0),
  );
  const isLast = !listing.truncated && fitting.length === listing.objects.length;
  return {
    objects: pieces.flat(),
    next: isLast ? undefined : { after: fitting.at(-1)?.key, offset: 0 },
  };
}

/** Items that wait in R2 belong to a coordinator's unfinished work, which does not travel. */
async function listExported(
  store: Store,
  startAfter: string | undefined,
): Promise<{ objects: R2Object[]; truncated: boolean }> {
  const listing = await withRetries(() =>
    bucket(store).list({ startAfter, limit: OBJECTS_PER_PART }),
  );
  const objects = listing.objects.filter(({ key }) => !key.startsWith(ITEM_PAGES_PREFIX));
  return { objects, truncated: listing.truncated && objects.length === listing.objects.length };
}

/** None if the object has been deleted since it was listed. */
function readPiece(
  bucket: R2Bucket,
  { key, size }: R2Object,
  offset: number,
): Promise<ObjectPiece[]> {
  const range =
    size > PIECE_BYTES ? { offset, length: Math.min(PIECE_BYTES, size - offset) } : undefined;
  return withRetries(async () => {
    const object = await bucket.get(key, { range });
    return object ? [{ key, size, offset, base64: base64Encode(await object.bytes()) }] : [];
  });
}

export async function writeObjects(store: Store, pieces: ObjectPiece[]): Promise<void> {
  await pLimit(AT_ONCE).map(pieces, async ({ key, size, offset, base64 }) => {
    const bytes = base64Decode(base64);
    const place = bytes.length === size ? key : stagedKey(key, offset);
    await withPacedRetries(() => bucket(store).put(place, bytes));
    if (place === key) await indexIfSegment(store, key, bytes);
    if (place !== key && offset + bytes.length === size) {
      await withPacedRetries(() => join(bucket(store), key, size));
    }
  });
}

function stagedKey(key: string, offset: number): string {
  return `${STAGED}${key}/${offset}`;
}

/** Streams staged pieces into their object. They stay until the import ends, in case of a repeat. */
async function join(bucket: R2Bucket, key: string, size: number): Promise<void> {
  const { readable, writable } = new FixedLengthStream(size);
  const pour = async (): Promise<void> => {
    for (let offset = 0; offset < size; offset += PIECE_BYTES) {
      const piece = await bucket.get(stagedKey(key, offset));
      await piece?.body.pipeTo(writable, { preventClose: true });
    }
    await writable.close();
  };
  await Promise.all([bucket.put(key, readable), pour()]);
}

export async function removeStaged(store: Store): Promise<void> {
  for (;;) {
    const { objects } = await bucket(store).list({ prefix: STAGED });
    if (objects.length === 0) return;
    await bucket(store).delete(objects.map(({ key }) => key));
  }
}
