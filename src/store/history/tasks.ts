import { and, desc, eq, exists, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import type { Reason } from "../../api/reviews.ts";
import { audited } from "../audit.ts";
import { db, listed, rowsIn, transact } from "../connection.ts";
import { transactKeepingPayloads, type Writer } from "../erasure/keep-payloads.ts";
import type { NamedPayload } from "../payloads.ts";
import type { Store, StoreWithCaller, Write } from "../store.ts";
import { type EvaluationRow, evaluations as e, evaluations } from "../tables/evaluations.ts";
import { taskAnswers, tasks } from "../tables/tasks.ts";
import { insertRows, isWaiting, type SavedAnswers, type TaskRow } from "../tasks.ts";
import { mayBeTakenBy } from "./claims.ts";
import { writeEvaluations } from "./evaluations.ts";
import { aboutSubjects, isJudges } from "./labels.ts";
import { unindexed } from "./row.ts";
import { recallForNewest } from "./statistics/reach-back.ts";
import { type Draw, recordDraws } from "./statistics/records.ts";
import { recallForLive } from "./statistics/rollup.ts";

/** A task, and the Draft evaluation that its reviewer will answer. */
export interface NewTask {
  task: TaskRow;
  draft: EvaluationRow;
}

function writeTasks(opened: NewTask[]): Write[] {
  const rows = opened.map(({ task }) => task);
  return [...writeEvaluations(opened.map(({ draft }) => draft)), ...insertRows(tasks, rows)];
}

/** The subject's payload must be in R2 already. */
export function insertTask(store: Writer, opened: NewTask, subject: NamedPayload): Promise<void> {
  return transactKeepingPayloads(store, writeTasks([opened]), [subject]);
}

/** Gives the tasks that were stored: not those whose subject another request queued meanwhile. */
export async function enqueueTasks(
  store: Store,
  rubricId: string,
  { opened, draws, prefilled }: { opened: NewTask[]; draws: Draw[]; prefilled: SavedAnswers[] },
): Promise<NewTask[]> {
  const written = await transact(store, [
    recordDraws(rubricId, draws),
    ...writeTasks(opened),
    ...insertRows(taskAnswers, prefilled),
    dropDuplicateTasks(opened.map(({ task }) => task.id)),
  ]);
  const dropped = new Set(rowsIn<{ id: string }>(written.at(-1)).map(({ id }) => id));
  return opened.filter(({ draft }) => !dropped.has(draft.id));
}

/**
 * Deletes the task's Draft, and with it the task. False if it is done, or not the caller's to end.
 */
export async function dropTask(store: StoreWithCaller, task: TaskRow): Promise<boolean> {
  const isDraft = eq(unindexed(evaluations.status), "Draft");
  const isFree = exists(
    db(store)
      .select({ id: tasks.id })
      .from(tasks)
      .where(and(eq(tasks.id, task.id), mayBeTakenBy(store.caller))),
  );
  const [removed] = await transact(store, [
    db(store)
      .delete(evaluations)
      .where(and(eq(evaluations.id, task.evaluationId), isDraft, isFree)),
    audited(store, "task.cancel", task.id, {}, { onlyIfChanged: true }),
  ]);
  return Boolean(removed?.meta.changes);
}

/** What judges and other people have said of a task's subject, newest first. */
export async function otherVerdictsOn(
  store: Store,
  task: TaskRow,
  { createdBy, limit }: { createdBy?: string; limit: number },
): Promise<EvaluationRow[]> {
  await recallForLive(store);
  return db(store)
    .select()
    .from(evaluations)
    .where(
      and(
        aboutSubjects(task.rubricId, [task.subjectDigest]),
        eq(unindexed(evaluations.status), "Submitted"),
        or(isJudges, eq(evaluations.evaluatorType, "Human")),
        ne(evaluations.id, task.evaluationId),
        createdBy === undefined ? undefined : eq(evaluations.createdBy, createdBy),
      ),
    )
    .orderBy(desc(unindexed(evaluations.id)))
    .limit(limit);
}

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
function dropDuplicateTasks(ids: readonly string[]): SQL {
  return sql`
    WITH fresh AS MATERIALIZED ${listed(ids)}
    DELETE FROM evaluations WHERE id IN (
      SELECT own.evaluation_id FROM tasks AS own WHERE own.id IN fresh AND EXISTS (
        SELECT 1 FROM tasks AS other INDEXED BY tasks_waiting
        WHERE other.rubric_id = own.rubric_id AND other.subject_digest = own.subject_digest
          AND other.status <> 'Done' AND other.id NOT IN fresh))
    RETURNING id`;
}
