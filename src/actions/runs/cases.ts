import { mean } from "simple-statistics";
import type { Page, PageQuery } from "../../api/common.ts";
import type { Marks, RunCase, RunJudging } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { round } from "../../stats/numbers.ts";
import { numberIn, toPage } from "../../store/paging.ts";
import { batchesOf, casesOf } from "../../store/runs.ts";
import { type JudgedCase, withVerdicts } from "./results.ts";
import { progressOf, requireRun } from "./view.ts";

/** In the run's order, each with the verdicts that it has so far. */
export async function listRunCases(
  ctx: Context,
  id: string,
  { limit, cursor }: PageQuery,
): Promise<Page<RunCase>> {
  const run = await requireRun(ctx, id);
  const running = progressOf(run, await batchesOf(ctx, [run])).status === "Running";
  const rows = await casesOf(ctx, id, numberIn(cursor), limit + 1);
  return toPage(
    await withVerdicts(ctx, run, rows),
    limit,
    ({ position }) => position + 1,
    (one) => {
      const { name, suite, critical, inputDigest, rubricSource, judging, verdicts, rejudged } = one;
      return {
        name,
        suite,
        critical,
        inputDigest,
        status: running && verdicts.length < run.repeats ? "Pending" : statusOf(one, run.repeats),
        score: meanScore(verdicts),
        baselineScore: meanScore(one.baseline),
        rubric: (run.judgings[judging] as RunJudging).rubric,
        rubricSource,
        judging,
        verdicts,
        rejudged,
      };
    },
  );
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
