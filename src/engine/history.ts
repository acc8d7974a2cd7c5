import type { HistoryFilter } from "../api/evaluations.ts";
import { onlyMadeBy, reach } from "../core/caller.ts";
import { findEvaluator } from "../evaluators/registry.ts";
import { findEvaluation } from "../store/evaluations.ts";
import type { Selection } from "../store/history.ts";
import type { EvaluationRow } from "../store/tables/evaluations.ts";
import { requireBatch } from "./batches.ts";
import type { Context } from "./context.ts";
import { chooseVersion, findRubric } from "./refs.ts";
import type { Blind } from "./review/blind.ts";

export async function requireEvaluation(ctx: Context, id: string): Promise<EvaluationRow> {
  return reach(ctx.caller, "see", await findEvaluation(ctx, id), { kind: "evaluation", id });
}

/** Resolves a filter's names, and narrows it to what the caller may see. */
export async function selectionOf(
  ctx: Context,
  filter: HistoryFilter,
  blind: Blind,
): Promise<Selection> {
  const { rubric: ref, evaluator, ...rest } = filter;
  if (filter.batch) await requireBatch(ctx, filter.batch);
  const named = ref === undefined ? undefined : await findRubric(ctx, ref);
  return {
    ...rest,
    rubricId: named?.rubric.id,
    versionId: named?.suffix === undefined ? undefined : (await chooseVersion(ctx, named)).id,
    evaluator: evaluator && (findEvaluator(evaluator)?.name ?? evaluator),
    createdBy: onlyMadeBy(ctx.caller),
    openTasks: blind,
  };
}
