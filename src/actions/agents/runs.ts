import type { AgentLink, AgentRunRequest, LinkSampling, StoredAgentRun } from "../../api/agents.ts";
import type { StoredSubject } from "../../api/subjects.ts";
import { AssayError } from "../../core/errors.ts";
import { hashOf } from "../../core/hash.ts";
import type { Context } from "../../engine/context.ts";
import { startEvaluation } from "../../engine/evaluate.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { requireOwnName, storeSubject } from "../../engine/subjects.ts";
import { isSampled, matchesFilter, utcDay } from "../../integrations/sampling.ts";
import { type AgentRunRow, putAgentRun, takePlace } from "../../store/agent-runs.ts";
import { judgingOf, linksFor, requireAgent } from "../../store/agents.ts";
import { findByIdempotencyKey } from "../../store/history/evaluations.ts";
import { forgetPassedOver, notePassedOver } from "../../store/history/statistics/passed-over.ts";
import { mayStoreAs } from "../../store/history/subjects.ts";
import { agentRun } from "../../subject/providers.ts";
import { shapeSubject } from "../../subject/shape.ts";
import { onceInBackground } from "../sources/judge-arrival.ts";
import { deliveryErrorOf } from "../sources/triage.ts";

/** Stores a run, and starts the evaluations that the agent's sampling links call for. */
export async function storeAgentRun(
  ctx: Context,
  agentId: string,
  request: AgentRunRequest,
): Promise<StoredAgentRun> {
  const agent = await requireAgent(ctx, agentId);
  const content = shapeSubject(agentRun.type, request);
  const { metadata, id = await idFromContent(ctx, [agentId, content, metadata]) } = request;
  await requireOwnName(ctx, { type: agentRun.type, id });
  await ctx.scheduler.start();
  const run = await putAgentRun(ctx, { id, agentId, metadata, createdBy: ctx.caller.id });
  if (!run) {
    throw new AssayError(409, {
      code: "run_id_taken",
      message: `Another agent has a run "${id}".`,
      hint: "Run ids are shared by all agents. Put the agent's name before the id.",
    });
  }
  const stored = await storeSubject(ctx, agentRun.type, id, content);
  const sampling = await Promise.all(
    linksFor(agent, "ProductionSampling").map((link) => sampleRun(ctx, link, run, stored)),
  );
  return { ...stored, sampling };
}

/**
 * Starts a run's evaluation under one link, if the link calls for it. It can be repeated: a run is
 * judged again only when `failures`, the number of its Failed evaluations, has grown.
 */
export async function sampleRun(
  ctx: Context,
  link: AgentLink,
  run: AgentRunRow,
  subject: StoredSubject,
  failures = 0,
): Promise<LinkSampling> {
  const none = { rubric: link.rubric, evaluationId: null, error: null };
  const status = await whyNotSampled(link, run);
  if (status) return { ...none, status };
  const { agentId, metadata } = run;
  const key = `agent:${link.rubricId}:${failures}:${JSON.stringify([agentId, run.id])}`;
  try {
    const planned = await planEvaluation(ctx, judgingOf(link));
    const place = { day: utcDay(Date.now()), link: `${link.rubricId}:${agentId}`, key };
    const admitted =
      link.dailyCap === undefined ||
      (await findByIdempotencyKey(ctx, key)) ||
      (await takePlace(ctx, place, link.dailyCap));
    // A run with a Failed evaluation is counted as unjudged already, and must not count twice.
    if (!admitted && failures === 0) {
      await notePassedOver(ctx, {
        rubric: planned.plan.rubric,
        reason: "capped",
        agentId,
        name: key,
      });
    }
    if (!admitted) return { ...none, status: "Capped" };
    const options = { ...onceInBackground(key), metadata, agentId };
    const { id } = await startEvaluation(ctx, planned, subject, options);
    await forgetPassedOver(ctx, key);
    return { ...none, status: "Sampled", evaluationId: id };
  } catch (fault) {
    const error = deliveryErrorOf(fault);
    if (!error) throw fault;
    return { ...none, status: "Failed", error };
  }
}

async function whyNotSampled(
  { rubricId, sampleRate = 0, filter }: AgentLink,
  run: AgentRunRow,
): Promise<"Unsampled" | "Filtered" | undefined> {
  if (!matchesFilter(run.metadata, filter)) return "Filtered";
  return (await isSampled(rubricId, run.id, sampleRate)) ? undefined : "Unsampled";
}

/** An id for a run that came without one. If another key sent the very same run, the ids differ. */
async function idFromContent(ctx: Context, run: unknown[]): Promise<string> {
  const id = await hashOf(run);
  const isFree = await mayStoreAs(ctx, ctx.caller, { type: agentRun.type, id });
  return isFree ? id : hashOf([...run, ctx.caller.id]);
}
