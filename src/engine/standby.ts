import { LIMITS } from "../core/limits.ts";
import { logError } from "../core/log.ts";
import type { Context } from "./context.ts";
import type { Job } from "./job.ts";
import { offloadContent } from "./job-content.ts";

/** Well within the 30 s for which Cloudflare lets a request work on after its caller has left. */
const RENEW_EVERY_MS = 10_000;
const TAKEN_OVER_AFTER_MS = 2.5 * RENEW_EVERY_MS;

/**
 * Runs `work` on a job inside the request. If that takes long, a coordinator stands by with a copy,
 * and finishes it should the request be ended first.
 */
export async function withStandby<T>(ctx: Context, job: Job, work: () => Promise<T>): Promise<T> {
  const report = (error: unknown): void =>
    logError("standby_failed", error, { evaluationId: job.header.id });
  let offloaded: Job | undefined;
  let renewals: Promise<void> | undefined;
  const renew = async (): Promise<void> => {
    offloaded ??= await offloadContent(
      ctx,
      job.header.subjectType,
      job,
      LIMITS.carriedContentBytes,
    );
    await ctx.jobs.standBy(offloaded, TAKEN_OVER_AFTER_MS);
  };
  const timer = setInterval(() => {
    renewals = Promise.resolve(renewals).then(renew).catch(report);
  }, RENEW_EVERY_MS);
  const done = await work().finally(() => clearInterval(timer));
  // After a failure the copy stays, so that the evaluation is finished all the same.
  if (renewals) ctx.waitUntil(renewals.then(() => ctx.jobs.standDown(job.header)).catch(report));
  return done;
}
