import { byteLength } from "../core/values.ts";
import { putPayload } from "../store/payloads.ts";
import type { Context } from "./context.ts";
import type { Item } from "./job.ts";
import type { Judged } from "./judge.ts";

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

/** Waits for both before failing, so that a model call is never abandoned while in flight. */
export async function alongsideStoring(
  judging: Promise<Judged>,
  storing: Promise<void>,
): Promise<Judged> {
  await Promise.allSettled([judging, storing]);
  await storing;
  return judging;
}
