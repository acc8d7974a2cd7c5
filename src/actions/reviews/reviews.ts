import pLimit from "p-limit";
import type { Evaluation } from "../../api/evaluations.ts";
import type {
  ImportedLabel,
  LabelImport,
  LabelImportResult,
  ReviewRequest,
} from "../../api/reviews.ts";
import { AssayError, invalid, type Problem } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { type ResolvedSubject, resolverFor, resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { commit } from "../../store/history/commit.ts";
import type { EvaluationRow } from "../../store/history/evaluations.ts";
import {
  importedLabels,
  type StoredLabel,
  supersedeOlderReviews,
} from "../../store/history/labels.ts";
import { recordDraws } from "../../store/history/statistics/records.ts";
import { evaluationView } from "../../store/history/views.ts";
import { READS_AT_ONCE } from "../../store/many-payloads.ts";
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
  const isSent = request.subject != null || request.criteria !== undefined;
  const sent = isSent ? await resolveSubject(ctx, request) : undefined;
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

interface Checked {
  row: EvaluationRow;
  subject: ResolvedSubject;
}

/** Stores labels made elsewhere: all of them, or none. Sending the same ones again adds nothing. */
export async function importLabels(ctx: Context, request: LabelImport): Promise<LabelImportResult> {
  const version = await resolveVersion(ctx, request.rubric);
  const checked = await checkAll(ctx, version, request.labels);
  const subjects = checked.map(({ subject }) => subject);
  const digests = subjects.map(({ digest }) => digest);
  const earlier = await importedLabels(ctx, ctx.caller, version.pin.id, digests);
  const last = new Map(earlier.map((label) => [reviewerAndSubject(label), label.requestHash]));
  const fresh = checked.filter(({ row }) => last.get(reviewerAndSubject(row)) !== row.requestHash);
  const result = { imported: fresh.length, unchanged: checked.length - fresh.length };
  if (request.dryRun) return result;

  await putNamedPayloads(
    ctx,
    fresh.map(({ subject }) => subject),
  );
  const drawn = request.random ? subjects : [];
  const alongside = [
    supersedeOlderReviews(fresh.map(({ row }) => row)),
    recordDraws(
      version.pin.id,
      drawn.map(({ id, digest }) => ({
        subjectDigest: digest,
        subjectId: id,
        alreadyPicked: false,
      })),
    ),
  ];
  await commit(
    ctx,
    fresh.map(({ row, subject }) => ({ row, exchanges: [], content: subject.content })),
    { alongside },
  );
  return result;
}

async function checkAll(
  ctx: Context,
  version: Version,
  labels: ImportedLabel[],
): Promise<Checked[]> {
  const resolve = await resolverFor(ctx, labels);
  const problems: Problem[][] = labels.map(() => []);
  const refused =
    (index: number) =>
    (error: unknown): undefined => {
      if (!(error instanceof AssayError)) throw error;
      const { message, problems: own = [{ message }] } = error.details;
      problems[index] = own.map(({ message }) => ({ path: `labels[${index}]`, message }));
    };
  // Ids are drawn in order, since a later label replaces an earlier. Checking reads R2, so it overlaps.
  const drafts = [];
  for (const [index, label] of labels.entries()) {
    const subject = await resolve(label).catch(refused(index));
    if (subject)
      drafts.push({
        index,
        label,
        subject,
        draft: draftRow(ctx, version, subject, label.contextId),
      });
  }
  const checked = await pLimit(READS_AT_ONCE).map(
    drafts,
    async ({ index, label, subject, draft }) => {
      const on = { draft, rubric: version.body, subject };
      const row = await reviewedRow(ctx, on, label, { imported: true }).catch(refused(index));
      if (!row) return [];
      return {
        subject,
        row: { ...row, requestHash: await hashOf([row.versionId, row.results, row.notes]) },
      };
    },
  );
  if (problems.flat().length > 0) throw invalid("label_refused", "A label", problems.flat());
  return checked.flat();
}

function reviewerAndSubject(label: StoredLabel): string {
  const { rater, subjectType, subjectId, subjectDigest, contextId } = label;
  return JSON.stringify([rater?.toLowerCase(), subjectType, subjectId, subjectDigest, contextId]);
}
