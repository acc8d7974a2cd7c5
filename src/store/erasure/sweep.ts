import { type SQL, sql } from "drizzle-orm";
import pLimit from "p-limit";
import { newId } from "../../core/ids.ts";
import { HOUR_MS } from "../../core/periods.ts";
import { bucket, db, listed, rowsIn, transact } from "../connection.ts";
import { unerasedInArchive } from "../history/archive/search.ts";
import { isInUse } from "../history/erasure/statements.ts";
import { payloadKey } from "../payloads.ts";
import { withPacedRetries, withRetries } from "../retry.ts";
import type { Store } from "../store.ts";
import { openErasure } from "./erasures.ts";
import type { Erasing } from "./holders.ts";

// Takes out of R2 what erasures have queued. Each sweep does one step, and says if it found any.

const OBJECTS_PER_STEP = 25;
/** A rewrite holds two of an invocation's six connections. */
const REWRITES_AT_ONCE = 3;
const PAYLOADS_PER_STEP = 1000;

export async function sweepCalls(store: Erasing): Promise<boolean> {
  const objects = await db(store).all<{ key: string; ranges: string }>(sql`
    SELECT key, json_group_array(json_object('start', start, 'length', length)) AS ranges
    FROM discarded_calls GROUP BY key LIMIT ${OBJECTS_PER_STEP}`);
  if (objects.length === 0) return false;
  await pLimit(REWRITES_AT_ONCE).map(objects, ({ key, ranges }) =>
    blankCalls(store, key, JSON.parse(ranges)),
  );
  const keys = listed(objects.map(({ key }) => key));
  await db(store).run(sql`DELETE FROM discarded_calls WHERE key IN ${keys}`);
  return true;
}

const IS_IN_USE = isInUse(sql`discarded_payloads.digest`, sql`on_request`);

/**
 * A payload is marked before it is deleted, in the transaction that finds it unused. Whoever
 * commits a use of it later sees the mark, and writes it again: see `transactKeepingPayloads`.
 */
export async function sweepPayloads(store: Erasing): Promise<boolean> {
  const time = Date.now();
  const due = await db(store).all<{ digest: string; state: string }>(sql`
    SELECT digest, state FROM discarded_payloads WHERE due_at <= ${time}
    ORDER BY due_at LIMIT ${PAYLOADS_PER_STEP}`);
  if (due.length === 0) return false;
  const digests = due.map(({ digest }) => digest);
  const chosen = sql`digest IN ${listed(digests)}`;
  const queued = due.flatMap(({ digest, state }) => (state === "Deleted" ? [] : digest));
  const awaited = queued.length > 0 ? await store.jobs.awaitedPayloads(queued) : [];
  const archived = await unerasedInArchive(store, queued);
  // Another name's request may be between writing the payload and handing its job over.
  const onItsWay = sql`SELECT digest FROM unclaimed_payloads
    WHERE noted_at > ${new Date(time - HOUR_MS).toISOString()}`;
  const [, , marked] = await transact(store, [
    sql`DELETE FROM discarded_payloads WHERE ${chosen} AND 
      (state = 'Deleted' OR digest IN ${listed(archived)} OR ${IS_IN_USE})`,
    sql`UPDATE discarded_payloads SET due_at = ${time + HOUR_MS} 
      WHERE ${chosen} AND (digest IN ${listed(awaited)} OR digest IN (${onItsWay}))`,
    sql`UPDATE discarded_payloads SET state = 'Deleting' WHERE ${chosen} AND due_at <= ${time}
      RETURNING digest`,
  ]);
  const doomed = rowsIn<{ digest: string }>(marked).map(({ digest }) => digest);
  if (doomed.length === 0) return true;
  await withRetries(() => bucket(store).delete(doomed.map(payloadKey)));
  await transact(store, [
    ...(await eraseExamples(store, doomed)),
    sql`UPDATE discarded_payloads SET state = 'Deleted', on_request = 0,
      due_at = ${time + 24 * HOUR_MS} WHERE digest IN ${listed(doomed)}`,
  ]);
  return true;
}

/** An example's rationales go with its subject, and so do the raw calls that showed it. */
async function eraseExamples(store: Erasing, digests: string[]): Promise<SQL[]> {
  const isErased = sql`example.value ->> 'subjectDigest' IN ${listed(digests)}
    AND json_array_length(example.value, '$.answers') > 0`;
  const affected = sql`EXISTS (SELECT 1 FROM json_each(examples) AS example WHERE ${isErased})`;
  const prompts = await db(store).all<{ prompt: string; revision: number }>(
    sql`SELECT name AS prompt, revision FROM prompts WHERE ${affected}`,
  );
  if (prompts.length === 0) return [];
  return [
    sql`UPDATE prompts SET examples = (
        SELECT json_group_array(json(
          iif(${isErased}, json_set(example.value, '$.answers', json_array()), example.value)))
        FROM json_each(examples) AS example)
      WHERE ${affected}`,
    ...prompts.map((prompt) => openErasure(newId(), { kind: "example", ...prompt })),
  ];
}

interface Range {
  start: number;
  length: number;
}

const SPACE = 0x20;

/**
 * Overwrites ranges of an object of raw calls with spaces, so that the neighbours' offsets stay
 * true. An object with nothing else left in it is deleted. It can be repeated.
 */
async function blankCalls(store: Store, key: string, ranges: Range[]): Promise<void> {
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
