import type { Evaluation } from "../../api/evaluations.ts";
import type { TaskDetail, TaskVerdict } from "../../api/reviews.ts";
import { may, maySee, onlyMadeBy } from "../../core/caller.ts";
import type { Context } from "../../engine/context.ts";
import { findSavedAnswers } from "../../store/history/claims.ts";
import { type EvaluationRow, findEvaluation } from "../../store/history/evaluations.ts";
import { otherVerdictsOn } from "../../store/history/tasks.ts";
import { evaluationView } from "../../store/history/views.ts";
import { taskHiding } from "../../store/history/withheld.ts";
import { getPayload } from "../../store/payloads.ts";
import { versionBody } from "../../store/rubrics.ts";
import { type TaskRow, taskView } from "../../store/tasks.ts";
import { tellApart } from "../calibration/namesakes.ts";
import { blindOf } from "../evaluations/blind.ts";

const OTHERS_SHOWN = 20;

/** What a reviewer works from. Other verdicts appear only once this one has been submitted. */
export async function taskDetail(
  ctx: Context,
  task: TaskRow,
  reviewer: string,
): Promise<TaskDetail> {
  const [rubricBody, subject = null, saved = null, verdicts] = await Promise.all([
    versionBody(ctx, task.rubric.versionId),
    getPayload(ctx, task.subjectDigest),
    findSavedAnswers(ctx, task.id, reviewer),
    verdictsOn(ctx, task),
  ]);
  return { ...taskView(task), rubricBody, subject, saved, ...verdicts };
}

async function verdictsOn(
  ctx: Context,
  task: TaskRow,
): Promise<Pick<TaskDetail, "review" | "others">> {
  const shown = task.submittedBy === ctx.caller.id || may(ctx.caller, "read");
  if (task.status !== "Done" || !shown) return { review: null, others: null };
  const [review, others] = await Promise.all([
    findEvaluation(ctx, task.evaluationId),
    othersOn(ctx, task),
  ]);
  const isPersons = (row: EvaluationRow): boolean => row.evaluatorType === "Human";
  const shownAs = await tellApart(ctx, [review ?? [], others ?? []].flat().filter(isPersons));
  const view = (row: EvaluationRow): TaskVerdict => {
    const whole = evaluationView(row);
    return {
      ...(maySee(ctx.caller, row) ? whole : answersOnly(whole, task)),
      shownAs: isPersons(row) ? shownAs(row) : (row.rater ?? row.evaluator),
    };
  };
  return { review: review ? view(review) : null, others: others?.map(view) ?? null };
}

async function othersOn(ctx: Context, task: TaskRow): Promise<EvaluationRow[] | undefined> {
  if (taskHiding(await blindOf(ctx), task)) return undefined;
  // A key must not gain sight of other keys' verdicts by opening a task for itself.
  const createdBy = task.requestedBy === ctx.caller.id ? onlyMadeBy(ctx.caller) : undefined;
  return otherVerdictsOn(ctx, task, { createdBy, limit: OTHERS_SHOWN });
}

/** For a caller who may not read the verdict. Fields are listed, so that a new one cannot leak. */
function answersOnly(verdict: Evaluation, task: TaskRow): Evaluation {
  return {
    id: verdict.id,
    status: verdict.status,
    score: verdict.score,
    displayScore: verdict.displayScore,
    outcome: verdict.outcome,
    passed: verdict.passed,
    completeness: verdict.completeness,
    confidence: verdict.confidence,
    band: verdict.band,
    criteria: verdict.criteria,
    explanation: verdict.explanation,
    warnings: verdict.warnings,
    error: null,
    unjudged: verdict.unjudged,
    rubric: verdict.rubric,
    passThreshold: verdict.passThreshold,
    subjectType: task.subjectType,
    subjectId: task.subjectId,
    subjectDigest: task.subjectDigest,
    contextId: null,
    evaluator: { name: verdict.evaluator.name, type: verdict.evaluator.type, settings: {} },
    prompts: {},
    fingerprint: null,
    rater: verdict.rater,
    model: verdict.model,
    modelReason: null,
    usage: { calls: 0, inputTokens: 0, outputTokens: 0, cost: null },
    reused: false,
    reusedFrom: null,
    purpose: verdict.purpose,
    agentId: null,
    batchId: null,
    batchIndex: null,
    metadata: {},
    createdAt: verdict.createdAt,
    finishedAt: verdict.finishedAt,
    erasedAt: verdict.erasedAt,
  };
}
