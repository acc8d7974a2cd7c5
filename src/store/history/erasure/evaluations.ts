import { type SQL, sql } from "drizzle-orm";
import { isRecord } from "../../../core/values.ts";
import { db } from "../../connection.ts";
import { readRetention } from "../../erasure/erasures.ts";
import { listed } from "../../lists.ts";
import type { Store } from "../../store.ts";
import { evaluations } from "../../tables/evaluations.ts";
import { erasedParticulars } from "./particulars.ts";
import { eraseWords, replaceParticulars } from "./statements.ts";

/** The statements that erase these evaluations, or finish erasing them. */
export async function eraseEvaluations(
  store: Store,
  erasureId: string,
  ids: string[],
  onRequest: boolean,
): Promise<SQL[]> {
  if (ids.length === 0) return [];
  const { id, subjectType, subjectId, subjectDigest, purpose } = evaluations;
  const { metadata, contextId, idempotencyKey } = evaluations;
  const { safeMetadataKeys } = await readRetention(store);
  const rows = await db(store)
    .select({
      id,
      subjectType,
      subjectId,
      subjectDigest,
      purpose,
      metadata,
      contextId,
      idempotencyKey,
    })
    .from(evaluations)
    .where(sql`${id} IN ${listed(ids)}`);
  const erasedTags = new Set<string>();
  const changes = rows.flatMap((row) => {
    const left = erasedParticulars(row, safeMetadataKeys);
    const gone = Object.entries(row.metadata).filter(([key]) => !Object.hasOwn(left.metadata, key));
    for (const [key, value] of gone) if (typeof value !== "object") erasedTags.add(tag(key, value));
    const isSame = left.contextId === row.contextId && left.idempotencyKey === row.idempotencyKey;
    return isSame && gone.length === 0 ? [] : { id: row.id, ...left };
  });
  return [
    ...eraseWords(erasureId, ids, onRequest),
    ...replaceParticulars(changes),
    ...(await eraseFromDriftEvents(store, erasedTags)),
  ];
}

function tag(key: unknown, value: unknown): string {
  return `${key} is "${value}"`;
}

/** A drift event is the one message to a sink that is stored whole, and it names metadata. */
async function eraseFromDriftEvents(store: Store, tags: Set<string>): Promise<SQL[]> {
  if (tags.size === 0) return [];
  const events = await db(store).all<{ seq: number; data: string }>(sql`
    SELECT seq, data FROM sink_deliveries INDEXED BY sink_deliveries_of_drift
    WHERE type = 'drift.found' AND json_array_length(data, '$.slices') > 0`);
  return events.flatMap(({ seq, data }) => {
    const report: { slices: unknown[]; message: string } = JSON.parse(data);
    let { message } = report;
    const slices = report.slices.filter((slice) => {
      const named = isRecord(slice) ? tag(slice.key, slice.value) : "";
      if (tags.has(named)) message = message.replaceAll(named, "the metadata has been erased");
      return !tags.has(named);
    });
    if (slices.length === report.slices.length) return [];
    const left = JSON.stringify({ ...report, slices, message });
    return sql`UPDATE sink_deliveries SET data = ${left} WHERE seq = ${seq} AND data = ${data}`;
  });
}
