import { AssayError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { readAtMost } from "../core/streams.ts";

/** Reads a stream, and refuses one that passes the request limit. */
export async function readCapped(stream: ReadableStream | null, what: string): Promise<Uint8Array> {
  const bytes = await readAtMost(stream, LIMITS.requestBytes);
  if (bytes) return bytes;
  throw new AssayError(413, {
    code: "request_too_large",
    message: `${what} is larger than ${LIMITS.requestBytes / 2 ** 20} MiB.`,
    hint: "Send less at a time.",
  });
}

/**
 * A signed body, expanded if its Content-Encoding says gzip. Damaged gzip stays as it came, to be
 * kept as a Failed delivery.
 */
export async function expandedBody(body: Uint8Array, headers: Headers): Promise<Uint8Array> {
  if (headers.get("content-encoding")?.toLowerCase() !== "gzip") return body;
  try {
    const expanded = new Blob([body]).stream().pipeThrough(new DecompressionStream("gzip"));
    return await readCapped(expanded, "The delivery, expanded,");
  } catch (error) {
    if (error instanceof AssayError) throw error;
    return body;
  }
}
