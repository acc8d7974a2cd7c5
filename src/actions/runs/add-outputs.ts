import type { Run, RunOutputs } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { feedRun } from "../../engine/runs/feed.ts";
import { currentView, requireRun } from "../../engine/runs/view.ts";
import { casesOf } from "../../store/runs.ts";

export async function addOutputs(ctx: Context, id: string, outputs: RunOutputs): Promise<Run> {
  const run = await requireRun(ctx, id);
  await feedRun(ctx, run, await casesOf(ctx, id), outputs);
  return currentView(ctx, run);
}
