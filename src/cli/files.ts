import { createReadStream } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import { readAtMost } from "../core/streams.ts";
import { type Document, parseDocument } from "../files/document.ts";
import { parseTable, type Saved, type Table, type TableOptions } from "../files/table.ts";
import { decodeText } from "../files/text.ts";
import { usageError } from "./errors.ts";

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

/**
 * Reads a YAML or JSON file.
 *
 * @example
 *     const suite = (await readDocument(path)).parse(Suite);
 */
export async function readDocument(path: string, encoding?: string): Promise<Document> {
  return parseDocument(await readText(path, LIMITS.fileBytes, encoding), nameOf(path));
}

/** What `withTableOptions` adds to a command. */
export interface TableFlags extends Saved {
  column?: Record<string, string>;
}

/** A command that calls this offers `withTableOptions`, whose flags the errors name. */
export async function readTable<Name extends string>(
  path: string,
  columns: TableOptions<Name>["columns"],
  { column: mapping, encoding, sheet }: TableFlags = {},
): Promise<Table<Name>> {
  const bytes = await readBytes(path, LIMITS.fileBytes);
  return parseTable(bytes, nameOf(path), { columns, mapping, encoding, sheet });
}
