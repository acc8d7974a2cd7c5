import { sampleRun } from "../../actions/agents/runs.ts";
import { now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { addDays } from "../../core/periods.ts";
import { runsSince } from "../../store/agent-runs.ts";
import { findAgent, linksFor } from "../../store/agents.ts";
import { evaluationsOfRuns } from "../../store/history/agents.ts";
import type { EvaluationRow } from "../../store/history/evaluations.ts";
import { agentRun } from "../../subject/providers.ts";
import type { Chore } from "./chore.ts";

const RUNS_PER_STEP = 500;
/** Keeps a step within an invocation's 1,000 queries. */
const ATTEMPTS_PER_STEP = 200;
/** Failures that say nothing about the run, so that another day's try may succeed. */
const OUTAGES = ["model_unavailable", "model_rejected", "attempts_exhausted"];

const metAnOutage = ({ error }: Pick<EvaluationRow, "error">): boolean =>
  OUTAGES.includes(error?.code ?? "");

/** Judges the recent runs that a sampling link wants, and that have no evaluation on its rubric. */
export const catchUpOnRuns: Chore = async (ctx, cursor) => {
  const since = addDays(now(), -LIMITS.catchUpDays);
  const found = await runsSince(ctx, since, Number(cursor), RUNS_PER_STEP);
  const evaluations = Map.groupBy(
    await evaluationsOfRuns(
      ctx,
      found.map(({ run }) => run.id),
    ),
    ({ rubricId, subjectId }) => `${rubricId}:${subjectId}`,
  );
  let attempts = 0;
  for (const { run, digest } of found) {
    const agent = await findAgent(ctx, run.agentId);
    for (const link of agent ? linksFor(agent, "ProductionSampling") : []) {
      const earlier = evaluations.get(`${link.rubricId}:${run.id}`) ?? [];
      if (!earlier.every(metAnOutage)) continue;
      const subject = { type: agentRun.type, id: run.id, digest };
      const onBehalf = { ...ctx, caller: { ...ctx.caller, id: run.createdBy } };
      const { status } = await sampleRun(onBehalf, link, run, subject, earlier.length);
      if (status !== "Unsampled" && status !== "Filtered") attempts++;
    }
    if (attempts >= ATTEMPTS_PER_STEP) return String(run.seq);
  }
  return found.length === RUNS_PER_STEP ? String(found.at(-1)?.run.seq) : null;
};
