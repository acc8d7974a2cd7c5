import type { Evaluation } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { evaluationView } from "../../store/views.ts";

export async function getEvaluation(ctx: Context, id: string): Promise<Evaluation> {
  return evaluationView(await requireEvaluation(ctx, id));
}
