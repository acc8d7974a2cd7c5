import type { Comparison, ComparisonRequest } from "../../api/comparisons.ts";
import { newId } from "../../core/ids.ts";
import { sleep } from "../../core/values.ts";
import { judgePair } from "../../engine/compare.ts";
import type { Context } from "../../engine/context.ts";
import { type Idempotency, sameRequest } from "../../engine/idempotency.ts";
import { holdingKey, takeKey } from "../../store/comparison-keys.ts";
import { readComparison, storeComparison } from "../../store/comparisons.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

/** Judges and stores a comparison. A repeat of a key waits for the first request's result. */
export async function createComparison(
  ctx: Context,
  request: ComparisonRequest,
  idempotency?: Idempotency,
): Promise<Comparison> {
  const id = newId();
  const judgeAndStore = async (): Promise<Comparison> => {
    const judged = await judgePair(ctx, id, request);
    await storeComparison(ctx, judged);
    return judged.comparison;
  };
  if (!idempotency) return outlivingCaller(ctx, judgeAndStore());

  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const holder = await takeKey(ctx, { ...idempotency, comparisonId: id });
    if (holder?.comparisonId === id)
      return outlivingCaller(ctx, holdingKey(ctx, id, judgeAndStore));
    if (holder && sameRequest(holder, idempotency).heldUntil === null) {
      return (await readComparison(ctx, holder.comparisonId)).comparison;
    }
    await sleep(pause);
  }
}

/** A caller who hangs up has still paid for the calls. */
function outlivingCaller<T>(ctx: Context, work: Promise<T>): Promise<T> {
  ctx.waitUntil(work.catch(() => undefined));
  return work;
}
