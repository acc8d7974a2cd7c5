import type { Run } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { currentView, requireRun, shownRun } from "../../engine/runs/view.ts";
import { batchesOf } from "../../store/runs.ts";

/** Verdicts that have begun are finished and kept. A run that is Done stays Done. */
export async function cancelRun(ctx: Context, id: string): Promise<Run> {
  const run = await requireRun(ctx, id, "change");
  for (const batch of (await batchesOf(ctx, [run])).values()) {
    if (batch.status === "Running") await ctx.jobs.cancel(batch);
  }
  return shownRun(ctx, run, await currentView(ctx, run));
}
