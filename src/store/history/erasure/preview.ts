import { lt, sql } from "drizzle-orm";
import type { RetentionPreview } from "../../../api/erasures.ts";
import { idAtTime } from "../../../core/ids.ts";
import { LIMITS } from "../../../core/limits.ts";
import { db } from "../../connection.ts";
import type { Store } from "../../store.ts";
import { archiveSegments } from "../../tables/archive.ts";
import { recallNewest } from "../archive/recall.ts";
import { segmentsHolding } from "../archive/search.ts";
import { readSegment } from "../archive/segments.ts";
import { IS_FINISHED } from "../archive/stays.ts";
import { recallForLive } from "../statistics/rollup.ts";
import { type Aged, isOlder, reachByAge } from "./reach.ts";

/** How many archived evaluations are from before a time, and how many of those are not erased. */
async function countArchived(
  store: Store,
  time: string | null,
): Promise<{ all: number; unerased: number }> {
  if (time === null) return { all: 0, unerased: 0 };
  const before = idAtTime(time);
  const counts = await db(store).get<{ all: number; unerased: number }>(sql`
    SELECT total(count) AS "all", total(unerased) AS unerased FROM archive_segments
    WHERE ${lt(archiveSegments.lastId, before)}`);
  for (const segment of await segmentsHolding(store, `${before}-7`)) {
    const rows = (await readSegment(store, segment)).rows.filter(({ id }) => id < before);
    counts.all += rows.length;
    counts.unerased += rows.filter((row) => !row.erased_at).length;
  }
  return counts;
}

/**
 * What retention would do now. Nothing is changed. An archived evaluation counts as removed unless
 * its recalled row shows that it would be kept, so past the limit on recalled rows `removed` is an upper bound.
 */
export async function previewByAge(store: Store, scope: Aged): Promise<RetentionPreview> {
  const { walked, erased, removed, records, comparisons } = reachByAge(scope);
  const { unerased } = await countArchived(store, scope.eraseBefore);
  const { all: expired } = await countArchived(store, scope.removeBefore);
  await recallForLive(store);
  if (scope.removeBefore && expired <= LIMITS.archiveRecalled) {
    await recallNewest(store, { before: idAtTime(scope.removeBefore), terms: [] }, 0);
  }
  return db(store).get<RetentionPreview>(sql`
    SELECT ${unerased} + count(*) FILTER (WHERE erased AND isLive) AS erased,
      ${expired} + count(*) FILTER (WHERE removed AND isLive)
        - count(*) FILTER (WHERE expired AND NOT removed AND NOT isLive) AS removed,
      count(*) FILTER (WHERE expired AND NOT removed) AS kept,
      (SELECT count(*) FROM (SELECT type, id, digest FROM subjects WHERE ${records}
        UNION SELECT type, id, digest FROM former_subjects WHERE ${records})) AS records,
      (SELECT count(*) FROM comparisons WHERE ${comparisons}) AS comparisons
    FROM (SELECT ${erased} AS erased, ${removed} AS removed, e.segment IS NULL AS isLive,
        ${isOlder(scope.removeBefore)} AND ${IS_FINISHED} AS expired
      FROM evaluations AS e WHERE ${walked})`);
}
