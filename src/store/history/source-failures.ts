import { and, count, inArray, isNull, type SQL, sql } from "drizzle-orm";
import { LIMITS } from "../../core/limits.ts";
import { db } from "../connection.ts";
import { listed } from "../lists.ts";
import type { SourceRow } from "../sources.ts";
import type { Store } from "../store.ts";
import { evaluations as e } from "../tables/evaluations.ts";
import { unindexed } from "./row.ts";

/** Before a Failed evaluation's id, it names the delivery that judges its subject again. */
export const REPLAY_PREFIX = "replay:";

/** The idempotency key of a delivery's evaluation on one rubric. */
export function deliveryKey(sourceId: string, rubricId: string, deliveryId: string): string {
  return `source:${sourceId}:${rubricId}:${deliveryId}`;
}

export function keyOfRef(ref: string): string {
  return ref.split("@")[0] as string;
}

/** Failed on a rubric that the source still has, not erased, and not judged again since. */
function awaitsReplay({ id, config }: SourceRow, deliveryIds?: string[]): SQL | undefined {
  const start = sql`('source:' || ${id} || ':' || evaluations.rubric_id || ':')`;
  const key = sql`evaluations.idempotency_key`;
  return and(
    // Said twice, since the index on status leaves out Submitted.
    sql`${e.status} = 'Failed' AND ${e.status} <> 'Submitted'`,
    sql`substr(${key}, 1, length(${start})) = ${start}`,
    deliveryIds && sql`substr(${key}, length(${start}) + 1) IN ${listed(deliveryIds)}`,
    inArray(unindexed(e.rubricKey), config.rubrics.map(keyOfRef)),
    isNull(e.erasedAt),
    sql`NOT EXISTS (SELECT 1 FROM evaluations AS later
      WHERE later.idempotency_key = ${start} || ${REPLAY_PREFIX} || evaluations.id)`,
  );
}

export async function countFailures(store: Store, source: SourceRow): Promise<number> {
  return (await db(store).select({ n: count() }).from(e).where(awaitsReplay(source)).get())?.n ?? 0;
}

/** Oldest first, and as many as an inbox takes at once. */
export function findFailures(
  store: Store,
  source: SourceRow,
  deliveryIds?: string[],
): Promise<{ id: string; subjectId: string }[]> {
  return db(store)
    .select({ id: e.id, subjectId: e.subjectId })
    .from(e)
    .where(awaitsReplay(source, deliveryIds))
    .orderBy(e.id)
    .limit(LIMITS.eventsPerRequest);
}
