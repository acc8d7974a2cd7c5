import { and, desc, eq, exists, ne, or } from "drizzle-orm";
import { audited } from "../audit.ts";
import { db, transact } from "../connection.ts";
import { transactKeepingPayloads, type Writer } from "../erasure/keep-payloads.ts";
import type { NamedPayload } from "../payloads.ts";
import type { Store, StoreWithCaller, Write } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import { taskAnswers, tasks } from "../tables/tasks.ts";
import { insertRows, type SavedAnswers, type TaskRow } from "../tasks.ts";
import { type Draw, recordDraws } from "./draws.ts";
import { writeEvaluations } from "./evaluations.ts";
import { aboutSubjects, isJudges } from "./labels.ts";
import { dropDuplicateTasks } from "./queue.ts";
import { mayBeTakenBy } from "./reviewers.ts";
import { unindexed } from "./row.ts";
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
  const { results } = written.at(-1) as D1Result<{ id: string }>;
  const dropped = new Set(results.map(({ id }) => id));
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
