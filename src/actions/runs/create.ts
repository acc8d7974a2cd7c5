import type { Run, RunRequest } from "../../api/runs.ts";
import type { Context } from "../../engine/context.ts";
import { type Idempotency, sameRequest } from "../../engine/idempotency.ts";
import { baselineOf } from "../../engine/runs/baseline.ts";
import { feedRun, type Output } from "../../engine/runs/feed.ts";
import { gatherCases } from "../../engine/runs/gather.ts";
import { openRun } from "../../engine/runs/open.ts";
import { currentView, shownRun } from "../../engine/runs/view.ts";
import { casesOf, findRunByKey } from "../../store/runs.ts";

/** A repeat hands the outputs over again, which finishes a first request that was cut off. */
export async function createRun(
  ctx: Context,
  request: RunRequest,
  idempotency?: Idempotency,
): Promise<Run> {
  const first = idempotency && (await findRunByKey(ctx, idempotency.idempotencyKey));
  if (first) sameRequest(first, idempotency);
  const gathered = await gatherCases(ctx, request);
  const baseline = await baselineOf(ctx, request);
  const opened = first ?? (await openRun(ctx, { request, gathered, baseline, idempotency }));
  const run = sameRequest(opened, idempotency);
  const cases = await casesOf(ctx, run.id);

  if (!request.sendOutputs) {
    const recorded = new Map(gathered.cases.map((one) => [one.test.name, one.recorded]));
    const outputs = cases.flatMap(({ name }) =>
      Array<Output>(run.repeats).fill(recorded.get(name) ?? { digest: null }),
    );
    await feedRun(ctx, run, cases, { side: "current", offset: 0, outputs });
  }
  if (baseline?.runId && run.baseline?.rejudged) {
    const outputs = cases.flatMap(({ name, rejudged: length }) =>
      Array.from({ length }, (_, at) => ({ digest: baseline.cases.get(name)?.digests?.[at] })),
    );
    await feedRun(ctx, run, cases, { side: "baseline", offset: 0, outputs });
  }
  return shownRun(ctx, run, await currentView(ctx, run));
}
