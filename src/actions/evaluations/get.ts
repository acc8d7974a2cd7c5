import type { Evaluation } from "../../api/evaluations.ts";
import type { Context } from "../../engine/context.ts";
import { requireEvaluation } from "../../engine/history.ts";
import { pausedField } from "../../engine/pauses.ts";
import { shown } from "../../engine/review/blind.ts";
import { evaluationView } from "../../store/views.ts";

export async function getEvaluation(ctx: Context, id: string): Promise<Evaluation> {
  const row = await requireEvaluation(ctx, id);
  if (row.status !== "Pending") return shown(ctx, row);
  return { ...evaluationView(row), ...(await pausedField(ctx, ctx.jobs.pauseOf(row))) };
}
