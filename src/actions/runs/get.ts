import type { Run } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { currentView, requireRun } from "../../engine/runs/view.ts";

export async function getRun(ctx: Context, id: string): Promise<Run> {
  return currentView(ctx, await requireRun(ctx, id));
}
