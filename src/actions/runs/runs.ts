import { mean } from "simple-statistics";
import type { Page, PageQuery } from "../../api/common.ts";
import type {
  Marks,
  Run,
  RunCase,
  RunComparisonQuery,
  RunComparisonReply,
  RunJudging,
  RunOutputs,
  RunQuery,
  RunRequest,
} from "../../api/runs.ts";
import { onlyMadeBy } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { type Idempotency, sameRequest } from "../../engine/idempotency.ts";
import { round } from "../../stats/numbers.ts";
import { awaitMore } from "../../store/batches.ts";
import { numberIn, toPage } from "../../store/paging.ts";
import {
  batchesOf,
  batchIdsOf,
  casesOf,
  findRunByKey,
  type RunRow,
  runPage,
} from "../../store/runs.ts";
import { blindOf } from "../evaluations/blind.ts";
import { baselineOf, sameYardstick } from "./baseline.ts";
import { feedRun, type Output } from "./feed.ts";
import { gatherCases } from "./gather.ts";
import { openRun } from "./open.ts";
import {
  compareCases,
  currentView,
  type JudgedCase,
  progressOf,
  requireRun,
  runView,
  withoutHiddenResult,
  withVerdicts,
} from "./view.ts";

/** A repeated request feeds the outputs again, which finishes a first one that was cut off. */
export async function createRun(
  ctx: Context,
  request: RunRequest,
  idempotency?: Idempotency,
): Promise<Run> {
  const first = idempotency && (await findRunByKey(ctx, idempotency.idempotencyKey));
  if (first) sameRequest(first, idempotency);
  const gathered = await gatherCases(ctx, request);
  const baseline = await baselineOf(ctx, request);
  const opened = first ?? (await openRun(ctx, { request, gathered, baseline, idempotency }));
  const run = sameRequest(opened, idempotency);
  const cases = await casesOf(ctx, run.id);

  if (!request.sendOutputs) {
    const recorded = new Map(gathered.cases.map((one) => [one.test.name, one.recorded]));
    const outputs = cases.flatMap(({ name }) =>
      Array<Output>(run.repeats).fill(recorded.get(name) ?? { digest: null }),
    );
    await feedRun(ctx, run, cases, { side: "current", offset: 0, outputs });
  }
  if (baseline?.runId && run.baseline?.rejudged) {
    const outputs = cases.flatMap(({ name, rejudged: length }) => {
      const { digests = [], criteriaDigest } = baseline.cases.get(name) ?? {};
      return Array.from({ length }, (_, at) => ({ digest: digests[at], criteriaDigest }));
    });
    await feedRun(ctx, run, cases, { side: "baseline", offset: 0, outputs });
  }
  return withoutHiddenResult(ctx, run, await currentView(ctx, run));
}

export async function addOutputs(ctx: Context, id: string, outputs: RunOutputs): Promise<Run> {
  const run = await requireRun(ctx, id, "change");
  await awaitMore(ctx, batchIdsOf(run), outputs.nextWithinSeconds);
  await feedRun(ctx, run, await casesOf(ctx, id), outputs);
  return withoutHiddenResult(ctx, run, await currentView(ctx, run));
}

export async function getRun(ctx: Context, id: string): Promise<Run> {
  return currentView(ctx, await requireRun(ctx, id));
}

/** Newest first. */
export async function listRuns(ctx: Context, query: RunQuery): Promise<Page<Run>> {
  const page = await runPage(ctx, query, onlyMadeBy(ctx.caller));
  const batches = await batchesOf(ctx, page.items);
  const blind = await blindOf(ctx);
  const items: Run[] = [];
  for (const run of page.items) {
    const view = run.result ? runView(run, batches) : await currentView(ctx, run, batches);
    items.push(await withoutHiddenResult(ctx, run, view, blind));
  }
  return { ...page, items };
}

/** Against the run's own baseline, or any finished run. It judges nothing. */
export async function compareRun(
  ctx: Context,
  id: string,
  query: RunComparisonQuery,
): Promise<RunComparisonReply> {
  const run = await requireRun(ctx, id);
  const cases = await withVerdicts(ctx, run, await casesOf(ctx, id));
  const baselineRun = query.baseline === run.baseline?.runId ? undefined : query.baseline;
  const other = await baselineOf(ctx, { baselineRun });
  if (!other) {
    if (run.baseline) return { ...compareCases(run, cases), incomparable: [] };
    throw new AssayError(400, {
      code: "no_baseline",
      message: "This run was started without a baseline.",
      hint: "Name another run with ?baseline=ID.",
    });
  }
  const incomparable: string[] = [];
  const comparable = cases.flatMap((one) => {
    const [earlier, yardstick] = [other.cases.get(one.name), run.judgings[one.judging]];
    if (!earlier || !yardstick) return { ...one, baseline: [] };
    const hasSameCriteria = (earlier.criteriaDigest ?? null) === one.criteriaDigest;
    if (
      earlier.inputDigest === one.inputDigest &&
      hasSameCriteria &&
      sameYardstick(earlier, yardstick)
    ) {
      return { ...one, baseline: earlier.verdicts };
    }
    incomparable.push(one.name);
    return [];
  });
  return { ...compareCases(run, comparable), incomparable };
}

/** Verdicts that have begun are finished and kept. A run that is Done stays Done. */
export async function cancelRun(ctx: Context, id: string): Promise<Run> {
  const run = await requireRun(ctx, id, "change");
  for (const batch of (await batchesOf(ctx, [run])).values()) {
    if (batch.status === "Running") await ctx.jobs.cancel(batch);
  }
  return withoutHiddenResult(ctx, run, await currentView(ctx, run));
}

/** In the run's order, each with the verdicts that it has so far. */
export async function listRunCases(
  ctx: Context,
  id: string,
  { limit, cursor }: PageQuery,
): Promise<Page<RunCase>> {
  const run = await requireRun(ctx, id);
  const running = progressOf(run, await batchesOf(ctx, [run])).status === "Running";
  const rows = await casesOf(ctx, id, numberIn(cursor), limit + 1);
  const view = (one: JudgedCase): RunCase => caseView(run, one, running);
  return toPage(await withVerdicts(ctx, run, rows), limit, ({ position }) => position + 1, view);
}

/** Some of a finished run's cases, wherever they are in its order. */
export async function namedRunCases(ctx: Context, id: string, names: string[]): Promise<RunCase[]> {
  if (names.length === 0) return [];
  const run = await requireRun(ctx, id);
  const rows = (await casesOf(ctx, id)).filter(({ name }) => names.includes(name));
  return (await withVerdicts(ctx, run, rows)).map((one) => caseView(run, one, false));
}

function caseView(run: RunRow, one: JudgedCase, running: boolean): RunCase {
  const { name, suite, critical, inputDigest, rubricSource, judging, verdicts, rejudged } = one;
  return {
    name,
    suite,
    critical,
    inputDigest,
    criteriaDigest: one.criteriaDigest ?? undefined,
    status: running && verdicts.length < run.repeats ? "Pending" : statusOf(one, run.repeats),
    score: meanScore(verdicts),
    baselineScore: meanScore(one.baseline),
    rubric: (run.judgings[judging] as RunJudging).rubric,
    rubricSource,
    judging,
    verdicts,
    rejudged,
  };
}

function statusOf({ verdicts }: JudgedCase, repeats: number): RunCase["status"] {
  if (verdicts.some(({ passed }) => passed === false)) return "Failed";
  if (verdicts.length < repeats || verdicts.some(({ error }) => error)) return "Unjudged";
  return verdicts.every(({ passed }) => passed) ? "Passed" : "Scored";
}

function meanScore(verdicts: Marks[]): number | null {
  const scores = verdicts.flatMap(({ score }) => score ?? []);
  return scores.length > 0 ? round(mean(scores)) : null;
}
