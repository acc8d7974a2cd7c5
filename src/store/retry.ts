import pRetry from "p-retry";

/** For writes that are safe to repeat. D1 and R2 both fail now and then, and ask to be retried. */
export function withRetries<T>(write: () => Promise<T>): Promise<T> {
  return pRetry(write, { retries: 3, minTimeout: 50, factor: 3, randomize: true });
}
