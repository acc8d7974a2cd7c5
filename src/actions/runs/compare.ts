import type { RunComparisonQuery, RunComparisonReply } from "../../api/runs.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { baselineOf, sameYardstick } from "../../engine/runs/baseline.ts";
import { compareCases, withVerdicts } from "../../engine/runs/results.ts";
import { requireRun } from "../../engine/runs/view.ts";
import { casesOf } from "../../store/runs.ts";

/** Against the run's own baseline, or any finished run. It judges nothing. */
export async function compareRun(
  ctx: Context,
  id: string,
  query: RunComparisonQuery,
): Promise<RunComparisonReply> {
  const run = await requireRun(ctx, id);
  const cases = await withVerdicts(ctx, run, await casesOf(ctx, id));
  const baselineRun = query.baseline === run.baseline?.runId ? undefined : query.baseline;
  const other = await baselineOf(ctx, { baselineRun });
  if (!other) {
    if (run.baseline) return { ...compareCases(run, cases), incomparable: [] };
    throw new AssayError(400, {
      code: "no_baseline",
      message: "This run was started without a baseline.",
      hint: "Name another run with ?baseline=ID.",
    });
  }
  const incomparable: string[] = [];
  const comparable = cases.flatMap((one) => {
    const [earlier, yardstick] = [other.cases.get(one.name), run.judgings[one.judging]];
    if (!earlier || !yardstick) return { ...one, baseline: [] };
    if (earlier.inputDigest === one.inputDigest && sameYardstick(earlier, yardstick)) {
      return { ...one, baseline: earlier.verdicts };
    }
    incomparable.push(one.name);
    return [];
  });
  return { ...compareCases(run, comparable), incomparable };
}
