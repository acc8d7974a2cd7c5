import { byteLength, waitAtMost } from "../core/values.ts";
import { withdrawPayload } from "../store/erasure/keep-payloads.ts";
import type { Judged } from "../store/history/commit.ts";
import { putNamedPayloads, putPayload } from "../store/payloads.ts";
import type { Context } from "./context.ts";
import type { Item, Job } from "./job.ts";

/** Writing a subject waits this long, so that it delays no model call that starts beside it. */
const HEAD_START_MS = 50;

/** Writes the content of a job that a coordinator holds, unless it came from R2. */
export async function storeContent(ctx: Context, { header, content }: Item): Promise<void> {
  if (content && header.subjectDigest) await putPayload(ctx, header.subjectDigest, content);
}

/** Writes the content of a job that no coordinator holds, with a note by which erasure finds it. */
export async function storeContentInRequest(ctx: Context, job: Job): Promise<void> {
  const { subjectType: type, subjectId: id, subjectDigest: digest } = job.header;
  if (!digest) return;
  const evaluationId = job.header.id;
  await putNamedPayloads(ctx, [{ type, id, digest, content: job.content, evaluationId }]);
}

/** Moves content past a size to R2, so that a coordinator need not keep it. */
export async function offloadContent<T extends Item>(
  ctx: Context,
  type: string,
  item: T,
  mostBytes: number,
): Promise<T> {
  const storedBytes = item.content ? byteLength(JSON.stringify(item.content)) : 0;
  const { subjectId: id, subjectDigest: digest } = item.header;
  if (storedBytes <= mostBytes || !digest) return item;
  await putNamedPayloads(ctx, [{ type, id, digest, content: item.content }]);
  return { ...item, content: undefined, storedBytes };
}

/** Undoes `offloadContent` for a job that turned out to repeat an evaluation which has been erased. */
export async function takeBackContent(ctx: Context, { header }: Job): Promise<void> {
  const { subjectType: type, subjectId: id, subjectDigest: digest } = header;
  if (digest) await withdrawPayload(ctx, { type, id, digest });
  await ctx.scheduler.work();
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
