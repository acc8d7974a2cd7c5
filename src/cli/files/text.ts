import { createReadStream } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { LIMITS } from "../../core/limits.ts";
import { usageError } from "../errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

const AS_CSV = 'In a spreadsheet, save it as "CSV UTF-8".';
/** Files that people mistake for text, by their first bytes. */
const NOT_TEXT: [start: string, kind: string, hint: string][] = [
  ["504b0304", "an Office file or a zip archive", AS_CSV],
  ["d0cf11e0", "an Office file", AS_CSV],
  ["50415231", "a Parquet file", "Save it as CSV or JSON Lines."],
  ["1f8b", "compressed", "Unpack it with gunzip."],
];

/** What to call a path in a message. Wherever a file is read, `-` is standard input. */
export function nameOf(path: string): string {
  return path === "-" ? "standard input" : path;
}

/** A place in a file, as editors and terminals link to it. */
export function placeIn(name: string, line: number): string {
  return `${name}:${line}`;
}

/** UTF-8, or UTF-16 with a byte-order mark. Lines end in \n, whichever system saved the file. */
export async function readText(path: string, maxBytes: number = LIMITS.fileBytes): Promise<string> {
  const bytes = await readBytes(path, maxBytes);
  const text = decode(bytes);
  if (text === undefined || text.includes("\0")) {
    const [, kind, hint] =
      NOT_TEXT.find(([start]) => bytes.toString("hex", 0, 4).startsWith(start)) ?? [];
    if (kind) throw usageError(`${nameOf(path)} is ${kind}, not text.`, hint);
    throw usageError(
      `${nameOf(path)} is not UTF-8 text: it has another encoding, or holds NUL bytes.`,
      'Save it with the encoding UTF-8. In a spreadsheet, choose "CSV UTF-8".',
    );
  }
  // A lone CR ends lines only where the first line ends so. Elsewhere it is part of the text.
  return text.replace(/^[^\r\n]*\r+[^\r\n]/.test(text) ? /\r\n?/g : /\r\r?\n/g, "\n");
}

function decode(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw usageError(`Cannot read ${nameOf(path)}: ${CAUSES[code] ?? message}.`);
  }
  if (size > maxBytes) {
    throw usageError(`${nameOf(path)} is over the limit of ${maxBytes / 2 ** 20} MiB.`);
  }
  return Buffer.concat(chunks);
}
