import { and, gt, sql } from "drizzle-orm";
import type { PageQuery } from "../../../api/common.ts";
import { idAtTime } from "../../../core/ids.ts";
import { db } from "../../connection.ts";
import { isNamed, type RubricRow } from "../../rubrics.ts";
import type { Store } from "../../store.ts";
import { rubrics } from "../../tables/library.ts";

/** The named rubrics with an evaluation since `from`, by key; one more than the page's limit. */
export function rubricsUsedSince(
  store: Store,
  from: string,
  { limit, cursor = "" }: PageQuery,
): Promise<RubricRow[]> {
  const used = sql`(EXISTS (SELECT 1 FROM evaluations AS e
    WHERE e.rubric_id = ${rubrics.id} AND e.id >= ${idAtTime(from)})
    OR ${rubrics.id} IN (SELECT used.key FROM archive_segments, json_each(archive_segments.rubrics) AS used
      WHERE last_id >= ${idAtTime(from)}))`;
  return db(store)
    .select()
    .from(rubrics)
    .where(and(isNamed, gt(rubrics.key, cursor), used))
    .orderBy(rubrics.key)
    .limit(limit + 1);
}
