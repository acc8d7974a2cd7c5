import { sql } from "drizzle-orm";
import { db, listed } from "../connection.ts";
import type { Store } from "../store.ts";
import { isHiddenBy, type OpenTask } from "./withheld.ts";

export type Ending = "passed" | "notPassed" | "partlyJudged" | "undecided" | "withdrawn";

export interface EndingCount {
  batchId: string;
  ending: Ending | "hidden";
  count: number;
}

/** How these batches' verdicts ended. It reads each of their rows in D1, and nothing in the archive. */
export function countEndings(
  store: Store,
  batchIds: string[],
  open: readonly OpenTask[],
): Promise<EndingCount[]> {
  return db(store).all(sql`
    SELECT batch_id AS batchId, CASE
        WHEN ${open.length > 0 ? isHiddenBy(open) : sql`false`} THEN 'hidden'
        WHEN status = 'Withdrawn' THEN 'withdrawn'
        WHEN unjudged THEN 'partlyJudged'
        WHEN passed THEN 'passed'
        WHEN NOT passed THEN 'notPassed'
        ELSE 'undecided' END AS ending, count(*) AS count
    FROM evaluations INDEXED BY evaluations_by_batch
    WHERE batch_id IN ${listed(batchIds)} AND batch_id IS NOT NULL AND status <> 'Superseded'
      AND status IN ('Submitted', 'Withdrawn')
    GROUP BY 1, 2`);
}
