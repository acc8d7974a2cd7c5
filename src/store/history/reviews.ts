import { and, eq, inArray, sql } from "drizzle-orm";
import { type Caller, may } from "../../core/caller.ts";
import { db } from "../connection.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import { aboutSubjects } from "./labels.ts";
import { unindexed } from "./row.ts";

export type StoredLabel = Pick<
  EvaluationRow,
  "rater" | "subjectType" | "subjectId" | "subjectDigest" | "contextId" | "requestHash"
>;

/**
 * The labels that the caller has imported for these subjects, oldest first. Superseded ones count,
 * so that an old sheet cannot undo a later correction. An admin gets other keys' labels too, ahead
 * of its own, or sending another key's sheet again would count each of its reviewers twice.
 */
export function importedLabels(
  store: Store,
  caller: Caller,
  rubricId: string,
  digests: string[],
): Promise<StoredLabel[]> {
  const { rater, subjectType, subjectId, subjectDigest, contextId, requestHash } = evaluations;
  const isOwn = eq(evaluations.createdBy, caller.id);
  return db(store)
    .select({ rater, subjectType, subjectId, subjectDigest, contextId, requestHash })
    .from(evaluations)
    .where(
      and(
        aboutSubjects(rubricId, digests),
        eq(evaluations.evaluatorType, "Human"),
        inArray(unindexed(evaluations.status), ["Submitted", "Superseded"]),
        sql`${requestHash} IS NOT NULL AND ${evaluations.erasedAt} IS NULL`,
        may(caller, "admin") ? undefined : isOwn,
      ),
    )
    .orderBy(isOwn, unindexed(sql`${evaluations.seq}`));
}
