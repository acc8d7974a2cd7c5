import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { EXPORT_FORMAT, EXPORT_VERSION, ExportHeader } from "../api/transfer.ts";
import { AssayError } from "../core/errors.ts";
import { count } from "../core/phrases.ts";
import { isRecord } from "../core/values.ts";
import { usageError } from "./errors.ts";

// JSON Lines: a header, the parts, and a last line with their count and checksum.

interface FileSummary {
  header: ExportHeader;
  parts: number;
  sha256: string;
}

const GZIP_MAGIC = 0x1f8b;
const AGAIN = "Nothing was imported. Copy the file again, or make a new export.";

/** Written under another name first, so that a file of this name is always whole. */
export async function writeExportFile(
  path: string,
  header: ExportHeader,
  parts: AsyncIterable<unknown>,
): Promise<FileSummary> {
  const hash = createHash("sha256");
  const summary = { header, parts: 0, sha256: "" };
  const hashed = (value: unknown): string => {
    const line = `${JSON.stringify(value)}\n`;
    hash.update(line);
    return line;
  };
  async function* lines(): AsyncGenerator<string> {
    yield hashed(header);
    for await (const part of parts) {
      summary.parts++;
      yield hashed(part);
    }
    summary.sha256 = hash.digest("hex");
    yield `${JSON.stringify({ end: true, parts: summary.parts, sha256: summary.sha256 })}\n`;
  }
  const draft = `${path}.partial`;
  try {
    const packing = /\.gz$/i.test(path) ? createGzip() : new PassThrough();
    await pipeline(lines, packing, createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  return summary;
}

async function isGzip(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2)).finally(() => file.close());
  return buffer.readUInt16BE() === GZIP_MAGIC;
}

/** Node's readline also ends a line at U+2028 and U+2029, which JSON leaves as they are in a text. */
async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<string> {
  let unended = "";
  for await (const chunk of text) {
    const lines = chunk.split("\n");
    lines[0] = unended + lines[0];
    unended = lines.pop() ?? "";
    yield* lines;
  }
  yield unended;
}

/** Each line that is not blank, parsed. */
export async function* readExportLines(path: string): AsyncGenerator<Record<string, unknown>> {
  const input = (await isGzip(path)) ? createGunzip() : new PassThrough();
  // A fault of either stream also ends the reading of lines, and is reported from there.
  pipeline(createReadStream(path), input).catch(() => undefined);
  let number = 0;
  try {
    for await (const line of linesOf(input.setEncoding("utf8"))) {
      number++;
      if (line.trim() !== "") yield parseLine(line.trim(), path, number);
    }
  } catch (error) {
    if (error instanceof AssayError) throw error;
    throw usageError(`${path} is cut off or damaged: ${(error as Error).message}.`, AGAIN);
  } finally {
    input.destroy();
  }
}

function parseLine(line: string, path: string, number: number): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(line);
    if (isRecord(value)) return value;
  } catch {}
  if (number === 1) throw notAnExport(path);
  throw usageError(`${path} is cut off or damaged: line ${number} is not a JSON object.`, AGAIN);
}

function notAnExport(path: string): AssayError {
  return usageError(
    `${path} does not begin with the header of an export, on one line of UTF-8.`,
    "Give a file as `assay export` wrote it.",
  );
}

/** Reads the whole file, so that nothing is sent of one that is cut off or altered. */
export async function checkExportFile(path: string): Promise<FileSummary> {
  if (!(await stat(path)).isFile()) throw usageError(`${path} is not a file.`);
  const hash = createHash("sha256");
  let header: ExportHeader | undefined;
  let end: Record<string, unknown> | undefined;
  let parts = -1;
  for await (const line of readExportLines(path)) {
    header ??= parseHeader(line, path);
    if (end) throw usageError(`${path} has been altered: it goes on after its last line.`, AGAIN);
    if (line.end === true) {
      end = line;
    } else {
      hash.update(`${JSON.stringify(line)}\n`);
      parts++;
    }
  }
  if (!header) throw notAnExport(path);
  if (!end) throw usageError(`${path} is cut off: its last line is missing.`, AGAIN);
  const sha256 = hash.digest("hex");
  if (end.parts === parts && end.sha256 === sha256) return { header, parts, sha256 };
  const cause =
    end.parts === parts ? "its checksum does not match" : `it has ${parts} parts of ${end.parts}`;
  throw usageError(`${path} has been altered: ${cause}.`, AGAIN);
}

function parseHeader(line: Record<string, unknown>, path: string): ExportHeader {
  if (line.format === EXPORT_FORMAT && Number(line.version) > EXPORT_VERSION) {
    const message = `${path} is in version ${line.version} of the format, which is newer than this Assay.`;
    throw usageError(message, "Upgrade Assay, then import again.");
  }
  const { data } = ExportHeader.safeParse(line);
  if (!data) throw notAnExport(path);
  return data;
}

/** What an import makes of the work that was under way at the export. */
export function describeUnfinished({ unfinished }: ExportHeader): string[] {
  const { evaluations, batches, sourceDeliveries, sinkDeliveries } = unfinished;
  const deliveries = (amount: number): string => count(amount, "delivery", "deliveries");
  const lines = [
    evaluations && `${count(evaluations, "pending evaluation")}: imported as Failed`,
    batches.length &&
      `${count(batches.length, "running batch", "running batches")}: imported as Cancelled`,
    sourceDeliveries && `${deliveries(sourceDeliveries)} from sources, waiting or failed: left out`,
    sinkDeliveries && `${deliveries(sinkDeliveries)} to sinks, unsent: imported as Failed`,
  ].flatMap((line) => (line ? `  ${line}` : []));
  return lines.length > 0 ? ["Some work was unfinished when the export began:", ...lines] : [];
}
