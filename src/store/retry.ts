import { retry } from "../core/retry.ts";

/** For writes that are safe to repeat. D1 and R2 both fail now and then, and ask to be retried. */
export function withRetries<T>(write: () => Promise<T>): Promise<T> {
  return retry(write, { retries: 3, minTimeout: 50, factor: 3, randomize: true });
}

/** For an R2 key that may have just been written, since R2 takes one write a second to a key. */
export function withPacedRetries<T>(write: () => Promise<T>): Promise<T> {
  return retry(write, { retries: 3, minTimeout: 1100, factor: 1 });
}
