import { byteLength, waitAtMost } from "../core/values.ts";
import { putPayload } from "../store/payloads.ts";
import type { Context } from "./context.ts";
import type { Item } from "./job.ts";
import type { Judged } from "./judge.ts";

/** Model calls that start together all get out before any of their subjects is written. */
const HEAD_START_MS = 50;

/** Writes a job's content to R2, unless it came from there. */
export async function storeContent(ctx: Context, { occasion, content }: Item): Promise<void> {
  if (content && occasion.subjectDigest) await putPayload(ctx, occasion.subjectDigest, content);
}

/** Moves content past a size to R2, so that a coordinator need not keep it. */
export async function lighten<T extends Item>(
  ctx: Context,
  item: T,
  mostBytes: number,
): Promise<T> {
  const storedBytes = item.content ? byteLength(JSON.stringify(item.content)) : 0;
  if (storedBytes <= mostBytes) return item;
  await storeContent(ctx, item);
  return { ...item, content: undefined, storedBytes };
}

/**
 * Stores while the model is thinking. Waits for both before failing, so that a model call is never
 * abandoned while in flight.
 */
export async function alongsideStoring(
  judging: Promise<Judged>,
  store: () => Promise<void>,
): Promise<Judged> {
  await waitAtMost(HEAD_START_MS, judging);
  await store().finally(() => Promise.allSettled([judging]));
  return judging;
}
