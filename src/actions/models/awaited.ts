import type { EvaluationRequest } from "../../api/evaluations.ts";
import type { Paused } from "../../api/models.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { listPauses } from "./pauses.ts";

export interface Awaited {
  /** In the order in which they are tried. */
  models: string[];
  /** How long the first may take over one attempt, where that has been set. */
  timeoutMs?: number;
  /** What background work has found to be wrong with the first. */
  paused?: Paused;
}

/** What a caller who sent this request is waiting for. It calls no model. */
export async function awaitedBy(ctx: Context, request: EvaluationRequest): Promise<Awaited> {
  const { plan } = await planEvaluation(ctx, request, { criteria: request.criteria });
  const { first = [], panel, decision, chat } = plan.routing;
  const asked = [first, panel.map(({ candidate }) => candidate), decision, chat].flat();
  const models = [...new Set(asked.map(({ profile }) => profile.id))];
  const { items } = await listPauses(ctx);
  return {
    models,
    timeoutMs: plan.evaluator.settings.timeoutMs ?? asked[0]?.profile.timeoutMs,
    paused: items.find(({ model }) => model === models[0]),
  };
}
