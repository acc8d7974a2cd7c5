import type { Page, PageQuery } from "../../api/common.ts";
import type {
  Evaluation,
  EvaluationRequest,
  ExportFormat,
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
import { csvLines } from "../../files/csv.ts";
import { nodes } from "../../rubric/tree.ts";
import { pageOfCalls } from "../../store/history/calls.ts";
import { type EvaluationRow, findEvaluation, withdraw } from "../../store/history/evaluations.ts";
import { readHistory, type Selection } from "../../store/history/list.ts";
import { evaluationView } from "../../store/history/views.ts";
import { getPayload } from "../../store/payloads.ts";
import { versionBody } from "../../store/rubrics.ts";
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
  query: HistoryQuery,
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
async function selectionOf(ctx: Context, filter: HistoryFilter, blind: Blind): Promise<Selection> {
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

// One request may make 1,000 queries and hold 128 MB, so pages are sized by the rows seen so far.
const FIRST_PAGE = 20;
const LARGEST_PAGE = 2000;
const CHARACTERS_PER_PAGE = 6_000_000;

/** The text of a download, in pieces. A bad filter is refused before the first of them. */
export async function exportEvaluations(
  ctx: Context,
  filter: HistoryFilter,
  format: ExportFormat,
): Promise<AsyncIterable<string>> {
  const blind = await blindOf(ctx);
  const selection = await selectionOf(ctx, filter, blind);
  const pages = pagesOf(ctx, selection, blind);
  return format === "csv" ? csvOf(pages, await criterionKeys(ctx, selection)) : linesOf(pages);
}

async function* pagesOf(
  ctx: Context,
  selection: Selection,
  blind: Blind,
): AsyncGenerator<Evaluation[]> {
  let page: { limit: number; cursor?: string } = { limit: FIRST_PAGE };
  for (;;) {
    const { items: rows, nextCursor } = await readHistory(ctx, selection, page);
    if (rows.length === 0) return;
    yield rows.map((row) => shownUnder(blind, row));
    if (nextCursor === null) return;
    const rowSize =
      JSON.stringify(rows.slice(-FIRST_PAGE)).length / Math.min(rows.length, FIRST_PAGE);
    const limit = Math.min(LARGEST_PAGE, Math.ceil(CHARACTERS_PER_PAGE / rowSize));
    page = { limit, cursor: nextCursor };
  }
}

async function* linesOf(pages: AsyncIterable<Evaluation[]>): AsyncGenerator<string> {
  for await (const page of pages) yield page.map((one) => `${JSON.stringify(one)}\n`).join("");
}

/** Criteria get columns of their own when the rows share a rubric. */
async function criterionKeys(ctx: Context, selection: Selection): Promise<string[]> {
  const { batch, rubricId, versionId } = selection;
  const pinned = batch ? (await requireBatch(ctx, batch)).plan.rubric.versionId : versionId;
  const versions = !pinned && rubricId ? (await findRubric(ctx, rubricId)).versions : [];
  // Keys can only come and go with a major or a minor, so one version of each is enough.
  const distinct = new Map(versions.map(({ major, minor, id }) => [`${major}.${minor}`, id]));
  const keys = new Set<string>();
  for (const id of pinned ? [pinned] : distinct.values()) {
    for (const { key } of nodes((await versionBody(ctx, id)).criteria)) keys.add(key);
  }
  return [...keys];
}

const COLUMNS: Record<string, (evaluation: Evaluation) => unknown> = {
  subjectId: (one) => one.subjectId,
  status: (one) => one.status,
  score: (one) => one.score,
  outcome: (one) => one.outcome,
  passed: (one) => one.passed,
  unjudged: (one) => one.unjudged,
  error: (one) => one.error && `${one.error.code}: ${one.error.message}`,
  warnings: (one) => [...new Set(one.warnings.map(({ code }) => code))].join(" "),
  explanation: (one) => one.explanation,
  rubric: (one) => one.rubric.key,
  version: (one) => one.rubric.version,
  evaluator: (one) => one.evaluator.name,
  model: (one) => one.model,
  inputTokens: (one) => one.usage.inputTokens,
  outputTokens: (one) => one.usage.outputTokens,
  cost: (one) => one.usage.cost,
  metadata: (one) => JSON.stringify(one.metadata),
  subjectType: (one) => one.subjectType,
  batchIndex: (one) => one.batchIndex,
  id: (one) => one.id,
  createdAt: (one) => one.createdAt,
};

/** Without it, Excel reads UTF-8 in the machine's own code page. */
const BYTE_ORDER_MARK = "\uFEFF";

function rowOf(evaluation: Evaluation, keys: string[]): unknown[] {
  const criteria = new Map(evaluation.criteria.map((criterion) => [criterion.key, criterion]));
  return [
    ...Object.values(COLUMNS).map((read) => read(evaluation)),
    ...keys.flatMap((key) => {
      const { score, notApplicable, level, value, rationale } = criteria.get(key) ?? {};
      return [score, notApplicable ? "N/A" : (level ?? value), rationale];
    }),
  ];
}

async function* csvOf(pages: AsyncIterable<Evaluation[]>, keys: string[]): AsyncGenerator<string> {
  const perCriterion = keys.flatMap((key) => [`${key}.score`, `${key}.answer`, `${key}.rationale`]);
  yield BYTE_ORDER_MARK + csvLines([[...Object.keys(COLUMNS), ...perCriterion]]);
  for await (const page of pages) yield csvLines(page.map((evaluation) => rowOf(evaluation, keys)));
}
