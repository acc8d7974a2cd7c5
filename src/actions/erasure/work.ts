import type { Erasure } from "../../api/erasures.ts";
import { sleep } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { dueErasure, nextDue, readErasure, restartReopened } from "../../store/erasure/erasures.ts";
import { sweepCalls, sweepPayloads } from "./sweep.ts";
import { advance } from "./walk.ts";

/** A step makes at most 20 queries and 100 calls to R2, so a turn fits an invocation. */
const STEPS_PER_TURN = 8;
const TURNS_AWAITED = 12;
const LONGEST_WAIT_MS = 5000;
const PAUSE_MS = 400;

/**
 * Does a bounded share of whatever erasing is due, and says when more will be. R2 is swept before
 * each step of a walk, so nothing of an erasure is still queued when it ends. Turns must not overlap.
 */
export async function takeTurn(ctx: Context): Promise<number | null> {
  const due = await nextDue(ctx);
  if (due === null || due > Date.now()) return due;
  await restartReopened(ctx);
  for (let step = 0; step < STEPS_PER_TURN; step++) {
    if ((await sweepCalls(ctx)) || (await sweepPayloads(ctx))) continue;
    const erasure = await dueErasure(ctx);
    if (!erasure) break;
    await advance(ctx, erasure);
  }
  return nextDue(ctx);
}

/** Sets an erasure going, and gives it once it is done or a caller has waited long enough. */
export async function awaitErasure(ctx: Context, id: string): Promise<Erasure> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  for (let turn = 1; ; turn++) {
    const due = await ctx.scheduler.work();
    const erasure = await readErasure(ctx, id);
    if (erasure.status === "Done" || turn === TURNS_AWAITED || Date.now() > deadline)
      return erasure;
    if (due === null || due > Date.now()) await sleep(PAUSE_MS);
  }
}
