import type { Page, PageQuery } from "../../api/common.ts";
import type {
  Evaluation,
  EvaluationRequest,
  HistoryFilter,
  HistoryQuery,
  ModelCall,
} from "../../api/evaluations.ts";
import type { SubjectContent } from "../../api/subjects.ts";
import { onlyMadeBy, reach } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import { logError } from "../../core/log.ts";
import { requireBatch } from "../../engine/batches.ts";
import type { Context } from "../../engine/context.ts";
import { evaluate, type StartOptions } from "../../engine/evaluate.ts";
import { chooseVersion, findRubric } from "../../engine/refs.ts";
import { withoutExamples } from "../../evaluators/prompting/user-message.ts";
import { findEvaluator } from "../../evaluators/registry.ts";
import { pageOfCalls } from "../../store/history/calls.ts";
import { type EvaluationRow, findEvaluation, withdraw } from "../../store/history/evaluations.ts";
import { readHistory, type Selection } from "../../store/history/list.ts";
import { evaluationView } from "../../store/history/views.ts";
import { getPayload } from "../../store/payloads.ts";
import { pausedField } from "../models/pauses.ts";
import { type Blind, blindOf, requireNotBlindTo, shown, shownUnder } from "./blind.ts";

/** "Could not judge" is returned, as a Failed evaluation. Only a refusal is thrown. */
export async function createEvaluation(
  ctx: Context,
  request: EvaluationRequest,
  options?: StartOptions,
): Promise<Evaluation> {
  return shown(ctx, await evaluate(ctx, request, options));
}

export async function getEvaluation(ctx: Context, id: string): Promise<Evaluation> {
  const row = await requireEvaluation(ctx, id);
  if (row.status !== "Pending") return shown(ctx, row);
  return { ...evaluationView(row), ...(await pausedField(ctx, ctx.jobs.pauseOf(row))) };
}

export async function listEvaluations(
  ctx: Context,
  query: HistoryQuery & Pick<Selection, "without">,
): Promise<Page<Evaluation>> {
  const { limit, cursor, ...filter } = query;
  const blind = await blindOf(ctx);
  const selection = await selectionOf(ctx, filter, blind);
  const page = await readHistory(ctx, selection, { limit, cursor });
  return { ...page, items: page.items.map((row) => shownUnder(blind, row)) };
}

/** The content as it was judged, even if its record has been replaced since. */
export async function getJudgedSubject(ctx: Context, id: string): Promise<SubjectContent> {
  const { subjectType, subjectId, subjectDigest, erasedAt } = await requireEvaluation(ctx, id);
  const content = subjectDigest && !erasedAt && (await getPayload(ctx, subjectDigest));
  if (content) return { type: subjectType, id: subjectId, digest: subjectDigest, ...content };
  throw new AssayError(404, {
    code: "subject_not_found",
    message: subjectDigest ? "This subject has been erased." : "This item had no usable subject.",
  });
}

export async function listCalls(
  ctx: Context,
  id: string,
  query: PageQuery,
): Promise<Page<ModelCall>> {
  const row = await requireEvaluation(ctx, id);
  if (row.callsKey !== null) await requireNotBlindTo(ctx, row);
  const page = await pageOfCalls(ctx, row, query);
  // A judge's examples are other keys' subjects.
  return onlyMadeBy(ctx.caller) ? { ...page, items: page.items.map(withoutExamples) } : page;
}

export async function withdrawEvaluation(ctx: Context, id: string): Promise<Evaluation> {
  if (await withdraw(ctx, id)) {
    await ctx.scheduler.work().catch((error) => logError("archiving_failed", error));
  }
  const row = await requireEvaluation(ctx, id);
  if (row.status === "Withdrawn") return shown(ctx, row);
  throw new AssayError(409, {
    code: "not_submitted",
    message: `Only a Submitted evaluation can be withdrawn, and this one is ${row.status}.`,
  });
}

async function requireEvaluation(ctx: Context, id: string): Promise<EvaluationRow> {
  return reach(ctx.caller, "see", await findEvaluation(ctx, id), { kind: "evaluation", id });
}

/** Resolves a filter's names, and narrows it to what the caller may see. */
export async function selectionOf(
  ctx: Context,
  filter: HistoryFilter & Pick<Selection, "without">,
  blind: Blind,
): Promise<Selection> {
  const { rubric: ref, evaluator, passed, ...rest } = filter;
  if (filter.batch) await requireBatch(ctx, filter.batch);
  const named = ref === undefined ? undefined : await findRubric(ctx, ref);
  return {
    ...rest,
    rubricId: named?.rubric.id,
    versionId: named?.suffix === undefined ? undefined : (await chooseVersion(ctx, named)).id,
    evaluator: evaluator && (findEvaluator(evaluator)?.name ?? evaluator),
    passed: passed === undefined ? undefined : passed === "true",
    createdBy: onlyMadeBy(ctx.caller),
    openTasks: blind,
  };
}
