import type { Evaluation } from "../../api/evaluations.ts";
import type { ReviewRequest } from "../../api/reviews.ts";
import { AssayError, invalid } from "../../core/errors.ts";
import { newId } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { pendingRow, submittedRow } from "../../engine/rows.ts";
import { contentOfSubject, type ResolvedSubject, resolveSubject } from "../../engine/subjects.ts";
import { resolveVersion, type Version } from "../../engine/versions.ts";
import { human } from "../../evaluators/human.ts";
import { acceptAnswers, isAnswered, requireSupport } from "../../rubric/answers.ts";
import type { Answer, Warning } from "../../rubric/result.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { commit } from "../../store/history/commit.ts";
import type { EvaluationRow } from "../../store/history/evaluations.ts";
import { supersedeOlderReviews } from "../../store/history/labels.ts";
import { evaluationView } from "../../store/history/views.ts";
import { putNamedPayloads } from "../../store/payloads.ts";
import type { TaskRow } from "../../store/tasks.ts";
import { quoteChecker } from "../../subject/quotes.ts";
import { finishTask, requireTask } from "../tasks/lifecycle.ts";

/** A person's answers become a Submitted Human evaluation. A refusal stores nothing. */
export async function submitReview(ctx: Context, request: ReviewRequest): Promise<Evaluation> {
  if (request.taskId !== undefined) {
    const task = await requireTask(ctx, request.taskId);
    await requireMatch(ctx, task, request);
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

async function requireMatch(ctx: Context, task: TaskRow, request: ReviewRequest): Promise<void> {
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

export interface Review {
  reviewer: string;
  answers: Answer[];
  explanation?: string;
}

/** A Human evaluation that nobody has answered yet. */
export function draftRow(
  { caller }: Context,
  { pin, body }: Version,
  subject: ResolvedSubject,
  contextId?: string,
): EvaluationRow {
  const row = pendingRow({
    occasion: {
      id: newId(),
      subjectType: subject.type,
      subjectId: subject.id,
      subjectDigest: subject.digest,
      contextId,
      createdBy: caller.id,
      metadata: {},
      purpose: "Evaluation",
    },
    plan: {
      rubric: pin,
      evaluator: { name: human.name, type: human.type, settings: {} },
      prompts: {},
      routing: { chat: [], decision: [], panel: [] },
      passThreshold: body.passThreshold ?? null,
      calls: 0,
      fingerprint: null,
    },
  });
  return { ...row, status: "Draft" };
}

async function withRealQuotes(
  ctx: Context,
  subject: ResolvedSubject,
  given: Answer[],
): Promise<{ answers: Answer[]; warnings: Warning[] }> {
  if (!given.some(({ quotes }) => quotes?.length)) return { answers: given, warnings: [] };
  const isQuoted = quoteChecker(await contentOfSubject(ctx, subject));
  const warnings: Warning[] = [];
  const answers = given.map((answer) => {
    const quotes = answer.quotes?.filter(isQuoted);
    if (quotes?.length === answer.quotes?.length) return answer;
    const message = "A quote that is not in the subject was dropped.";
    warnings.push({ code: "quote_dropped", message, key: answer.key });
    return { ...answer, quotes };
  });
  return { answers, warnings };
}

/** Labels made elsewhere cannot be asked for their reasons, so a lack of them is a warning. */
function supportWarnings(rubric: Rubric, answers: Answer[], imported: boolean): Warning[] {
  try {
    requireSupport(rubric, answers);
    return [];
  } catch (error) {
    if (!imported || !(error instanceof AssayError)) throw error;
    const problems = error.details.problems ?? [];
    return problems.map(({ message }) => ({ code: "support_missing", message }));
  }
}

/** Scores a person's answers, or refuses them. Nothing is stored. */
export async function reviewedRow(
  ctx: Context,
  { draft, rubric, subject }: { draft: EvaluationRow; rubric: Rubric; subject: ResolvedSubject },
  review: Review,
  { imported = false } = {},
): Promise<EvaluationRow> {
  acceptAnswers(rubric, review.answers);
  if (!review.answers.some(isAnswered)) {
    const message = "Answer at least one criterion.";
    throw invalid("answer_refused", "The review", [{ path: "answers", message }]);
  }
  const { answers, warnings } = await withRealQuotes(ctx, subject, review.answers);
  warnings.push(...supportWarnings(rubric, answers, imported));
  const row = { ...draft, rater: review.reviewer, createdBy: ctx.caller.id };
  return submittedRow(row, rubric, { answers, warnings, explanation: review.explanation });
}
