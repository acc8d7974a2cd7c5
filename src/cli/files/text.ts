import { createReadStream } from "node:fs";
import { LIMITS } from "../../core/limits.ts";
import { readAtMost } from "../../core/streams.ts";
import { decodeText } from "../../files/text.ts";
import { usageError } from "../errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** What to call a path in a message. Wherever a file is read, `-` is standard input. */
export function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** A command that passes `encoding` offers `encodingOption()`. Any other file is UTF-8. */
export async function readText(
  path: string,
  maxBytes: number = LIMITS.fileBytes,
  encoding?: string,
): Promise<string> {
  return decodeText(await readBytes(path, maxBytes), nameOf(path), encoding);
}

export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const stream = path === "-" ? process.stdin : createReadStream(path);
  const bytes = await readAtMost(stream, maxBytes).catch((error: NodeJS.ErrnoException) => {
    throw usageError(`Cannot read ${nameOf(path)}: ${CAUSES[error.code ?? ""] ?? error.message}.`);
  });
  if (bytes) return Buffer.from(bytes.buffer);
  throw usageError(`${nameOf(path)} is over the limit of ${maxBytes / 2 ** 20} MiB.`);
}
