import type { LinkSampling } from "../../api/agent-runs.ts";
import type { AgentLink } from "../../api/agents.ts";
import type { StoredSubject } from "../../api/subjects.ts";
import { isSampled, matchesFilter, utcDay } from "../../integrations/sampling.ts";
import { takePlace } from "../../store/agent-runs.ts";
import { judgingOf } from "../../store/agents.ts";
import { findByIdempotencyKey } from "../../store/evaluations.ts";
import { forgetPassedOver, notePassedOver } from "../../store/statistics/passed-over.ts";
import type { AgentRunRow } from "../../store/tables/traffic.ts";
import type { Context } from "../context.ts";
import { startEvaluation } from "../evaluate.ts";
import { planEvaluation } from "../plan.ts";
import { onceInBackground } from "./judge-arrival.ts";
import { reasonFor } from "./triage.ts";

/** Why a link does not want a run, if it does not. */
async function notWanted(
  { rubricId, sampleRate = 0, filter }: AgentLink,
  run: AgentRunRow,
): Promise<"Unsampled" | "Filtered" | undefined> {
  if (!matchesFilter(run.metadata, filter)) return "Filtered";
  return (await isSampled(rubricId, run.id, sampleRate)) ? undefined : "Unsampled";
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
  const status = await notWanted(link, run);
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
    // A run that has a Failed evaluation is missing from the figures already.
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
    const error = reasonFor(fault);
    if (!error) throw fault;
    return { ...none, status: "Failed", error };
  }
}
