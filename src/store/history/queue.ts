import { and, desc, eq, isNull, type SQL, sql } from "drizzle-orm";
import type { Reason } from "../../api/reviews.ts";
import { db } from "../connection.ts";
import { listed } from "../lists.ts";
import type { Store } from "../store.ts";
import { evaluations as e } from "../tables/evaluations.ts";
import { tasks } from "../tables/tasks.ts";
import { isWaiting } from "../tasks.ts";
import { isJudges } from "./labels.ts";
import { recallForNewest } from "./statistics/reach-back.ts";

const NEWEST_SEARCHED = 10_000;
const WIDE_SPREAD = 0.25;
const LOW_CONFIDENCE = 0.6;
const NEAR_THRESHOLD = 0.1;

export interface Judged {
  type: string;
  id: string;
  digest: string;
  contextId: string | null;
}

const subject = {
  type: e.subjectType,
  id: e.subjectId,
  digest: sql<string>`${e.subjectDigest}`,
  contextId: e.contextId,
};

export type Doubt = Extract<
  Reason["code"],
  "judges_split" | "low_confidence" | "near_threshold" | "has_warnings"
>;

/** The newest verdicts, each with how strongly it shows each kind of doubt: 0, or from 1 to 2. */
export async function readDoubts(
  store: Store,
  rubricId: string,
): Promise<(Judged & { doubts: Record<Doubt, number> })[]> {
  await recallForNewest(store, { rubricId }, NEWEST_SEARCHED);
  const nodes = sql`json_each(${e.results}, '$.criteria')`;
  const gap = sql`round(abs(${e.score} - ${e.passThreshold}), 6)`;
  const strength = (value: SQL): SQL<number> => sql`coalesce(${value}, 0)`;
  return db(store)
    .select({
      ...subject,
      doubts: {
        judges_split: strength(sql`(SELECT 1 + max(value ->> 'spread') FROM ${nodes}
          WHERE value ->> 'spread' >= ${WIDE_SPREAD})`),
        low_confidence: strength(sql`(SELECT 2 - min(value ->> 'confidence') FROM ${nodes}
          WHERE value ->> 'confidence' < ${LOW_CONFIDENCE})`),
        near_threshold: strength(
          sql`iif(${gap} <= ${NEAR_THRESHOLD}, 2 - ${gap} / ${NEAR_THRESHOLD}, 0)`,
        ),
        has_warnings: strength(sql`${e.warnings} <> '[]'`),
      },
    })
    .from(e)
    .where(
      and(eq(e.rubricId, rubricId), isJudges, isNull(e.erasedAt), sql`+${e.status} = 'Submitted'`),
    )
    .orderBy(desc(e.id))
    .limit(NEWEST_SEARCHED);
}

/** The subjects that have a task which is not done, or with `skipped`, one that was skipped. */
export async function waitingSubjects(
  store: Store,
  rubricId: string,
  { skipped = false } = {},
): Promise<Set<string>> {
  const rows = await db(store)
    .select({ digest: tasks.subjectDigest })
    .from(tasks)
    .where(
      and(
        eq(tasks.rubricId, rubricId),
        isWaiting,
        skipped ? sql`${tasks.skips} <> '[]'` : undefined,
      ),
    );
  return new Set(rows.map(({ digest }) => digest));
}

/** Deletes each new task whose subject another request has queued meanwhile, and returns the ids of their Drafts. */
export function dropDuplicateTasks(ids: readonly string[]): SQL {
  return sql`
    WITH fresh AS MATERIALIZED ${listed(ids)}
    DELETE FROM evaluations WHERE id IN (
      SELECT own.evaluation_id FROM tasks AS own WHERE own.id IN fresh AND EXISTS (
        SELECT 1 FROM tasks AS other INDEXED BY tasks_waiting
        WHERE other.rubric_id = own.rubric_id AND other.subject_digest = own.subject_digest
          AND other.status <> 'Done' AND other.id NOT IN fresh))
    RETURNING id`;
}
