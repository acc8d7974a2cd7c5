import { type SQL, sql } from "drizzle-orm";
import { idAtTime } from "../../core/ids.ts";
import { objectKeys } from "../comparisons.ts";
import { bucket, db, listed } from "../connection.ts";
import { callsKey } from "../history/calls.ts";
import type { Strays } from "../history/erasure/reach.ts";
import { discardPayloads, isInUse } from "../history/erasure/statements.ts";
import { payloadKey } from "../payloads.ts";
import { withRetries } from "../retry.ts";
import type { Store } from "../store.ts";

// What reached R2 and never got a row, as its request died or its batch was cancelled.

const OBJECTS_PER_STEP = 1000;
const CALLS = callsKey("");
const COMPARISONS = objectKeys("").record;
const PAYLOADS = payloadKey("");

/** Discards some payloads and raw calls that were noted as about to be written, and never got a row. It gives no statement once nothing is left. */
export async function eraseUnclaimed(store: Store, which: SQL, onRequest: boolean): Promise<SQL[]> {
  const notes = await db(store).all<{ note: string; digest: string; evaluationId: string }>(sql`
    SELECT json_array(type, id, digest, evaluation_id) AS note, digest, evaluation_id AS evaluationId
    FROM unclaimed_payloads WHERE ${which} LIMIT ${OBJECTS_PER_STEP}`);
  if (notes.length === 0) return [];
  const calls = notes.flatMap(({ evaluationId }) => (evaluationId ? callsKey(evaluationId) : []));
  if (calls.length > 0) await withRetries(() => bucket(store).delete(calls));
  return [
    discardPayloads(sql`SELECT * FROM ${listed(notes.map(({ digest }) => digest))}`, onRequest),
    sql`DELETE FROM unclaimed_payloads WHERE (type, id, digest, evaluation_id) IN (
      SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3
      FROM ${listed(notes.map(({ note }) => note))})`,
  ];
}

/**
 * Looks through one page of R2 for old objects that nothing refers to, whether they were noted or
 * not. Gives the key to go on after, or none at the end.
 */
export async function eraseStrays(
  store: Store,
  { before, allErased }: Strays,
  after: string,
): Promise<{ next?: string; statements: SQL[] }> {
  const startAfter = after || (allErased ? CALLS : COMPARISONS);
  const { objects, truncated } = await withRetries(() =>
    bucket(store).list({ startAfter, limit: OBJECTS_PER_STEP }),
  );
  const old = objects.filter(({ uploaded }) => uploaded.toISOString() < before);
  const namesUnder = (prefix: string, among: R2Object[]): string[] =>
    among.flatMap(({ key }) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));

  // An object of calls is aged by the id in its name, since blanking part of it resets its upload time.
  const youngestCalls = callsKey(idAtTime(before));
  const calls = objects.flatMap(({ key }) => (key < youngestCalls ? key : []));
  const comparisons = await db(store).all<{ name: string }>(sql`
    SELECT value AS name FROM ${listed(namesUnder(COMPARISONS, old))}
    WHERE NOT EXISTS (SELECT 1 FROM comparisons WHERE id = substr(value, 1, 36))`);
  const doomed = [...calls, ...comparisons.map(({ name }) => COMPARISONS + name)];
  if (doomed.length > 0) await withRetries(() => bucket(store).delete(doomed));

  const unused = sql`SELECT value FROM ${listed(namesUnder(PAYLOADS, old))} AS payload
    WHERE NOT ${isInUse(sql`payload.value`, sql`false`)}
      AND NOT EXISTS (SELECT 1 FROM former_subjects WHERE digest = payload.value)`;
  const last = truncated ? objects.at(-1)?.key : undefined;
  const isPastOldCalls = last?.startsWith(CALLS) && last >= youngestCalls;
  return {
    next: isPastOldCalls ? COMPARISONS : last,
    statements: [discardPayloads(unused, false)],
  };
}
