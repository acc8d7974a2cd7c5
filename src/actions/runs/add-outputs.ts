import type { Run, RunOutputs } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { feedRun } from "../../engine/runs/feed.ts";
import { currentView, requireRun, shownRun } from "../../engine/runs/view.ts";
import { batchIdsOf, casesOf } from "../../store/runs.ts";
import { awaitMore } from "../../store/uploads.ts";

export async function addOutputs(ctx: Context, id: string, outputs: RunOutputs): Promise<Run> {
  const run = await requireRun(ctx, id, "change");
  await awaitMore(ctx, batchIdsOf(run), outputs.nextWithinSeconds);
  await feedRun(ctx, run, await casesOf(ctx, id), outputs);
  return shownRun(ctx, run, await currentView(ctx, run));
}
