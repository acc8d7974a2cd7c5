import type { Evaluation } from "../../api/evaluations.ts";
import type { ReviewRequest } from "../../api/reviews.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion } from "../../engine/versions.ts";
import { commit } from "../../store/history/commit.ts";
import { supersedeOlderReviews } from "../../store/history/labels.ts";
import { evaluationView } from "../../store/history/views.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import type { TaskRow } from "../../store/tasks.ts";
import { finishTask, requireTask } from "../tasks/lifecycle.ts";
import { draftRow, reviewedRow } from "./rows.ts";

/** A person's answers become a Submitted Human evaluation. A refusal stores nothing. */
export async function submitReview(ctx: Context, request: ReviewRequest): Promise<Evaluation> {
  if (request.taskId !== undefined) {
    const task = await requireTask(ctx, request.taskId);
    await requireSameAsTask(ctx, task, request);
    return evaluationView(await finishTask(ctx, task, request));
  }
  const version = await resolveVersion(ctx, request.rubric);
  const subject = await resolveSubject(ctx, request);
  const draft = draftRow(ctx, version, subject, request.contextId);
  const row = await reviewedRow(ctx, { draft, rubric: version.body, subject }, request);
  await putNamedPayloads(ctx, [subject]);
  await commit(ctx, [{ row, exchanges: [], content: subject.content }], {
    alongside: [supersedeOlderReviews([row])],
  });
  return evaluationView(row);
}

async function requireSameAsTask(
  ctx: Context,
  task: TaskRow,
  request: ReviewRequest,
): Promise<void> {
  const { rubric, suffix } = await findRubric(ctx, request.rubric);
  const version = suffix && (await resolveVersion(ctx, request.rubric));
  const sent = request.subject == null ? undefined : await resolveSubject(ctx, request);
  const stated = [
    [rubric.id, task.rubricId],
    [version ? version.pin.versionId : undefined, task.rubric.versionId],
    [sent?.digest, task.subjectDigest],
    [request.subjectType, task.subjectType],
    [request.subjectId, task.subjectId],
    [request.contextId, task.contextId],
  ];
  if (stated.every(([given, own]) => given === undefined || given === own)) return;
  const ref = `${task.rubric.key}@${task.rubric.version ?? task.rubric.versionId}`;
  throw new AssayError(409, {
    code: "task_mismatch",
    message: `This task is about ${task.subjectType}/${task.subjectId}, on the rubric ${ref}.`,
    hint: "Send the task's own rubric, subject and context, or leave taskId out.",
  });
}
