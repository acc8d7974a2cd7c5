import type { Erasure } from "../../api/erasures.ts";
import { sleep } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { beginErasure, readErasure } from "../../store/erasure/erasures.ts";

export {
  erasurePage as listErasures,
  readErasure as getErasure,
} from "../../store/erasure/erasures.ts";

const TURNS_AWAITED = 12;
const LONGEST_WAIT_MS = 5000;
const PAUSE_MS = 400;

/** Erases all that was stored or judged under a name, and keeps the scores. */
export async function eraseSubject(
  ctx: Context,
  { type, id }: { type: string; id: string },
): Promise<Erasure> {
  // The daily chores take a turn at erasing, should a late write die before it could ask for one.
  await ctx.scheduler.start();
  return awaitErasure(
    ctx,
    await beginErasure(ctx, { kind: "subject", subjectType: type, subjectId: id }),
  );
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
