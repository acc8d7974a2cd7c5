import { and, asc, eq, gt, isNotNull, isNull } from "drizzle-orm";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import { unindexed } from "./evaluations.ts";
import { isItemOf } from "./list.ts";

export type FailedItem = Pick<
  EvaluationRow,
  "id" | "batchIndex" | "subjectId" | "subjectDigest" | "contextId" | "metadata"
>;

/** The next failed items whose subjects are there to be judged again. */
export function failedItems(
  store: Store,
  batchId: string,
  afterIndex: number,
  limit: number,
): Promise<FailedItem[]> {
  const { id, batchIndex, subjectId, subjectDigest, contextId, metadata } = evaluations;
  return db(store)
    .select({ id, batchIndex, subjectId, subjectDigest, contextId, metadata })
    .from(evaluations)
    .where(
      and(
        isItemOf(batchId),
        gt(batchIndex, afterIndex),
        eq(unindexed(evaluations.status), "Failed"),
        isNotNull(unindexed(subjectDigest)),
        isNull(evaluations.erasedAt),
      ),
    )
    .orderBy(asc(batchIndex))
    .limit(limit);
}
