import pRetry, { type Options } from "p-retry";
import { waitAtMost } from "./values.ts";

interface RetryPolicy extends Omit<Options, "shouldRetry"> {
  /** Whether another attempt may help. By default it may. */
  when?(error: Error): boolean;
  /** The wait that the other side asked for, which is kept when it is longer than the back-off. */
  askedMs?(error: Error): number | undefined;
}

/** Makes attempts, with a growing wait between them, until one succeeds or the policy gives up. */
export function retry<T>(attempt: () => Promise<T>, policy: RetryPolicy): Promise<T> {
  const { when, askedMs, ...options } = policy;
  return pRetry(attempt, {
    ...options,
    async shouldRetry({ error, retryDelay }) {
      if (when && !when(error)) return false;
      const furtherMs = (askedMs?.(error) ?? 0) - retryDelay;
      if (furtherMs > 0) {
        const aborted = new Promise((resolve) =>
          options.signal?.addEventListener("abort", resolve),
        );
        await waitAtMost(furtherMs, aborted);
      }
      return true;
    },
  });
}

/** The wait that a reply asks for, in seconds or until a date. Undefined if it asks for none. */
export function retryAfterMs(headers: Pick<Headers, "get">): number | undefined {
  const stated = headers.get("retry-after") ?? "";
  const wait = /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - Date.now();
  return wait >= 0 ? wait : undefined;
}
