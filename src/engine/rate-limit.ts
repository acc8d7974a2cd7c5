import { AssayError } from "../core/errors.ts";
import { numberFrom } from "../core/values.ts";
import type { Context } from "./context.ts";

/** Counts a request against its key's own limit, or else ASSAY_RATE_LIMIT. Without either, it is free. */
export async function meterRequest(
  ctx: Context,
  key: { id: string; requestsPerMinute: number | null },
): Promise<void> {
  const limit = key.requestsPerMinute ?? numberFrom(ctx.secrets.ASSAY_RATE_LIMIT) ?? 0;
  const waitMs = limit > 0 ? await ctx.meter(key.id, limit) : 0;
  if (waitMs === 0) return;
  const retryAfterSeconds = Math.ceil(waitMs / 1000);
  throw new AssayError(429, {
    code: "rate_limited",
    message: `This key is over its limit of ${limit} requests a minute.`,
    hint: `Try again in ${retryAfterSeconds} s. A batch counts as one request.`,
    retryAfterSeconds,
  });
}
