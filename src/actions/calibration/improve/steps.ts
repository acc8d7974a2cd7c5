// An improvement is a row and its batches. Whoever follows it takes each step once the batches are
// done, and a step that was cut off is taken again.
import { BatchRequest } from "../../../api/batches.ts";
import type { CandidateName, Improvement, ImprovementRequest } from "../../../api/improvements.ts";
import { notFound } from "../../../core/errors.ts";
import { criteriaLike, startBatch } from "../../../engine/batches.ts";
import type { Context } from "../../../engine/context.ts";
import { planEvaluation } from "../../../engine/plan.ts";
import { decide, type Scores, shortageOf } from "../../../stats/improvement.ts";
import {
  claimImprovement,
  findImprovement,
  type ImprovementRow,
  improvementsOf,
  insertImprovement,
  type Progress,
  patchClaimed,
  type Trial,
} from "../../../store/improvements.ts";
import { versionBody } from "../../../store/rubrics.ts";
import { WRITING_MS } from "../../writer.ts";
import { readLabels } from "../labels.ts";
import { agrees, widestFirst } from "../pairs.ts";
import { writeCandidates } from "./candidates.ts";
import { namingPrompt, refOf, saveWinner } from "./draft.ts";
import { readVerdictsOf } from "./evidence.ts";
import { comparisonsOn, prepare } from "./plan.ts";
import { itemsOf, readContents } from "./subjects.ts";
import { batchesOf, totalOf, viewOf } from "./view.ts";

/** Longer than any step, so that no call is paid for twice. */
const CLAIM_MS = WRITING_MS + 20_000;

/** The same judge, labels and options give the same attempt, so asking again is no second chance. */
export async function startImprovement(
  ctx: Context,
  ref: string,
  request: ImprovementRequest,
): Promise<Improvement> {
  const { requestHash, setup, notes } = await prepare(ctx, ref, request);
  const row = await insertImprovement(ctx, {
    requestHash,
    setup,
    progress: { notes, guidelines: [] },
  });
  await saveWinner(ctx, setup.rubric, row.progress.result);
  return row.progress.presentBatchId ? viewOf(ctx, row) : advanceImprovement(ctx, row.id);
}

async function requireImprovement(ctx: Context, id: string): Promise<ImprovementRow> {
  const row = await findImprovement(ctx, id);
  if (!row) throw notFound("improvement", id);
  return row;
}

export async function getImprovement(ctx: Context, id: string): Promise<Improvement> {
  return viewOf(ctx, await requireImprovement(ctx, id));
}

/** The id of a rubric's newest attempt. */
export async function latestImprovement(
  ctx: Context,
  rubricId: string,
): Promise<string | undefined> {
  return (await improvementsOf(ctx, rubricId))[0]?.id;
}

/** Does nothing while a batch is running, or another request is taking the step. */
export async function advanceImprovement(ctx: Context, id: string): Promise<Improvement> {
  const seen = await getImprovement(ctx, id);
  const isDue =
    seen.status === "Running" && !seen.batches.some(({ batch }) => batch.status === "Running");
  const row = isDue && (await claimImprovement(ctx, id, CLAIM_MS));
  if (!row) return seen;
  const work = takeStep(ctx, row);
  // A reload of the page is not to cut the step off.
  ctx.waitUntil(work.catch(() => {}));
  await work;
  return getImprovement(ctx, id);
}

async function takeStep(ctx: Context, row: ImprovementRow): Promise<void> {
  let { progress } = row;
  try {
    progress = await nextProgress(ctx, row);
  } finally {
    const mayRepeat = progress.failure || (progress.hadFaults && progress.result?.winner === null);
    await patchClaimed(ctx, row, {
      progress,
      busyUntil: 0,
      ...(mayRepeat && { requestHash: null }),
    });
  }
}

async function nextProgress(ctx: Context, row: ImprovementRow): Promise<Progress> {
  const { progress } = row;
  const { presentBatchId, trials, result, failure } = progress;
  const batches = (await batchesOf(ctx, row)).map(({ batch }) => batch);
  if (result || failure || batches.some(({ status }) => status === "Running")) return progress;
  const cancelled = batches.find(({ status }) => status === "Cancelled");
  if (cancelled) return { ...progress, failure: `Batch ${cancelled.id} was cancelled.` };

  if (!presentBatchId) return { ...progress, presentBatchId: await judgeWith(ctx, row) };
  if (!trials) return learn(ctx, row, presentBatchId);
  if (trials.every(({ batchId }) => batchId)) {
    const hadFaults = progress.hadFaults || batches.some(({ failed }) => failed > 0);
    return { ...progress, hadFaults, result: await conclude(ctx, row, presentBatchId) };
  }
  const begun: Trial[] = [];
  for (const trial of trials) begun.push({ ...trial, batchId: await judgeWith(ctx, row, trial) });
  return { ...progress, trials: begun };
}

/** Subjects are read afresh for each batch, so that none stores one that was erased meanwhile. */
async function judgeWith(
  ctx: Context,
  { id, setup }: ImprovementRow,
  trial?: Trial,
): Promise<string> {
  const body = await versionBody(ctx, setup.rubric.versionId);
  const labels = await readLabels(ctx, setup.rubric.id, body);
  const contents = await readContents(ctx, labels, [...setup.teaching, ...setup.setAside]);
  const request = BatchRequest.parse({
    rubric: refOf(setup.rubric),
    settings: { reuse: true, ...(trial && namingPrompt(body, trial.prompt)) },
    purpose: "Experiment",
    items: itemsOf(labels, contents),
  });
  const idempotencyKey = `improvement:${id}:${trial?.name ?? "present"}`;
  return (await startBatch(ctx, request, { idempotency: { idempotencyKey, requestHash: id } })).id;
}

async function learn(ctx: Context, row: ImprovementRow, batchId: string): Promise<Progress> {
  const { setup, progress } = row;
  const { pairs, passing, halves } = await readVerdictsOf(ctx, setup, batchId);
  if (shortageOf(await halves(), passing.threshold)) {
    const all = setup.tasks.length;
    const failure = `The present judge has a verdict on only ${pairs.length} of the ${all} labelled subjects, which leaves too few to compare. \`assay batch status ${batchId}\` says why.`;
    return { ...progress, failure };
  }
  const teaching = new Set(setup.teaching);
  const wrong = pairs.filter((pair) => teaching.has(pair.subjectDigest) && !agrees(pair, passing));
  const body = await versionBody(ctx, setup.rubric.versionId);
  const labels = await readLabels(ctx, setup.rubric.id, body);
  const contents = await readContents(
    ctx,
    labels,
    wrong.map(({ subjectDigest }) => subjectDigest),
  );
  const criteria = criteriaLike(itemsOf(labels, contents));
  const planned = await planEvaluation(ctx, { rubric: refOf(setup.rubric) }, { criteria });
  return writeCandidates(ctx, row, {
    planned,
    labels,
    contents,
    mistakes: widestFirst(wrong, passing),
  });
}

async function conclude(
  ctx: Context,
  { setup, progress: { trials = [], writing } }: ImprovementRow,
  presentBatchId: string,
): Promise<Progress["result"]> {
  const {
    scores: present,
    passing,
    halves,
    usage,
  } = await readVerdictsOf(ctx, setup, presentBatchId);
  const scores = new Map<CandidateName, Scores>([["cutoff", present]]);
  const spent = new Map<CandidateName, Improvement["usage"]>();
  for (const { name, batchId = "" } of trials) {
    const verdicts = await readVerdictsOf(ctx, setup, batchId);
    scores.set(name, verdicts.scores);
    spent.set(name, totalOf(verdicts.usage, name === "guidelines" ? writing : undefined));
  }
  const earlier = comparisonsOn(setup.setAside, await improvementsOf(ctx, setup.rubric.id));
  const contest = { ...(await halves()), passing, present, maxRecallLoss: setup.maxRecallLoss };
  const decision = decide(contest, scores, earlier);
  const result = {
    winner: decision.winner,
    present: { ...decision.present, usage },
    candidates: decision.candidates.map((candidate) => ({
      ...candidate,
      prompt: trials.find(({ name }) => name === candidate.name)?.prompt ?? null,
      usage: totalOf(spent.get(candidate.name)),
    })),
  };
  await saveWinner(ctx, setup.rubric, result);
  return result;
}
