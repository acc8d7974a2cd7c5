import { AssayError } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";

/** Reads a stream of unknown length, and stops as soon as it passes the request limit. */
export async function readCapped(stream: ReadableStream | null, what: string): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of stream ?? []) {
    size += part.length;
    if (size > LIMITS.requestBytes) {
      throw new AssayError(413, {
        code: "request_too_large",
        message: `${what} is larger than ${LIMITS.requestBytes / 2 ** 20} MiB.`,
        hint: "Send less at a time.",
      });
    }
    parts.push(part);
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

/** A signed body's text. Damaged gzip stays as it came, to be kept as a Failed delivery. */
export async function bodyText(body: Uint8Array): Promise<string> {
  const decoder = new TextDecoder();
  if (body[0] !== 0x1f || body[1] !== 0x8b) return decoder.decode(body);
  try {
    const expanded = new Blob([body]).stream().pipeThrough(new DecompressionStream("gzip"));
    return decoder.decode(await readCapped(expanded, "The delivery, expanded,"));
  } catch (error) {
    if (error instanceof AssayError) throw error;
    return decoder.decode(body);
  }
}
