import type { Evaluation, EvaluationRequest } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { evaluate, type StartOptions } from "../../engine/evaluate.ts";
import { shown } from "../../engine/review/blind.ts";

/** "Could not judge" is returned, as a Failed evaluation. Only a refusal is thrown. */
export async function createEvaluation(
  ctx: Context,
  request: EvaluationRequest,
  options?: StartOptions,
): Promise<Evaluation> {
  return shown(ctx, await evaluate(ctx, request, options));
}
