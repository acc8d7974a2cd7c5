import type { Store } from "../store.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";
import { readHistory } from "./list.ts";

export type FailedItem = Pick<
  EvaluationRow,
  "id" | "batchIndex" | "subjectId" | "subjectDigest" | "contextId" | "metadata"
>;

/** The next failed items whose subjects are there to be judged again. */
export async function failedItems(
  store: Store,
  batch: string,
  afterIndex: number,
  limit: number,
): Promise<FailedItem[]> {
  const found: FailedItem[] = [];
  let cursor: string | null = afterIndex < 0 ? "" : String(afterIndex);
  while (cursor !== null && found.length < limit) {
    const page = await readHistory(store, { batch, status: "Failed" }, { limit, cursor });
    for (const {
      id,
      batchIndex,
      subjectId,
      subjectDigest,
      contextId,
      metadata,
      erasedAt,
    } of page.items) {
      if (subjectDigest && !erasedAt)
        found.push({ id, batchIndex, subjectId, subjectDigest, contextId, metadata });
    }
    cursor = page.nextCursor;
  }
  return found.slice(0, limit);
}
