import type { Batch } from "../api/batches.ts";
import type { Context } from "../engine/context.ts";
import { countEndings, type Ending } from "../store/history/batch-endings.ts";
import { blindOf } from "./evaluations/blind.ts";

/** A page that follows a running batch asks every few seconds. */
export const MOST_ITEMS_COUNTED = 20_000;

export type Endings = Record<Ending, number>;

/**
 * How the verdicts of each batch ended, by its id. A batch is left out, and never counted in part,
 * if it would take the items read past the limit, is partly archived, or has a verdict that the
 * caller may not see yet.
 */
export async function endingsOf(
  ctx: Context,
  batches: readonly Pick<Batch, "id" | "submitted" | "failed">[],
): Promise<Map<string, Endings>> {
  let room = MOST_ITEMS_COUNTED;
  const fitting = batches.filter(({ submitted, failed }) => {
    const fits = submitted + failed <= room;
    if (fits) room -= submitted + failed;
    return fits;
  });
  const ids = fitting.map(({ id }) => id);
  const counts = await countEndings(ctx, ids, await blindOf(ctx));
  const byBatch = Map.groupBy(counts, ({ batchId }) => batchId);
  const known = new Map<string, Endings>();
  for (const { id, submitted } of fitting) {
    const own = byBatch.get(id) ?? [];
    const found = own.reduce((sum, { count }) => sum + count, 0);
    if (found < submitted || own.some(({ ending }) => ending === "hidden")) continue;
    const none = { passed: 0, notPassed: 0, partlyJudged: 0, undecided: 0, withdrawn: 0 };
    known.set(id, { ...none, ...Object.fromEntries(own.map((one) => [one.ending, one.count])) });
  }
  return known;
}
