import { listRubrics } from "../actions/rubrics/rubrics.ts";
import type { RubricSummary } from "../api/rubrics.ts";
import { may } from "../core/caller.ts";
import { LIMITS } from "../core/limits.ts";
import type { Context } from "../engine/context.ts";
import { listEvaluators } from "../evaluators/registry.ts";

/** The rubrics to offer in a form. None for a key that may not list them. */
export async function rubricChoices(ctx: Context): Promise<RubricSummary[]> {
  const rubrics: RubricSummary[] = [];
  if (!may(ctx.caller, "read")) return rubrics;
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await listRubrics(ctx, { limit: LIMITS.pageSize, cursor });
    rubrics.push(...items);
    cursor = nextCursor ?? undefined;
  } while (cursor);
  return rubrics;
}

export function automatedEvaluators(): string[] {
  return listEvaluators().flatMap(({ name, type }) => (type === "Human" ? [] : name));
}
