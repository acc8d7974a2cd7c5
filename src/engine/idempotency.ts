import { AssayError } from "../core/errors.ts";

/** Makes a request safe to repeat. */
export interface Idempotency {
  /** Unique in the installation, so it names the caller or source too. */
  idempotencyKey: string;
  requestHash: string;
}

/** Gives back what a key first made, unless the key has come again with another request. */
export function sameRequest<Made extends { requestHash: string | null }>(
  made: Made,
  idempotency: Idempotency | undefined,
): Made {
  if (!idempotency || made.requestHash === idempotency.requestHash) return made;
  throw keyReused();
}

export function keyReused(): AssayError {
  return new AssayError(409, {
    code: "idempotency_key_reused",
    message: "This Idempotency-Key was first sent with another body.",
    hint: "Send the same body to get the first result, or use a new key.",
  });
}
