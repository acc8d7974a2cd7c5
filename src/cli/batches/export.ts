import { createWriteStream, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { ExportFormat } from "../../api/evaluations.ts";
import { SubjectsPlace } from "../../api/subjects-place.ts";
import type { AssayClient } from "../../client/client.ts";
import type { Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { choice } from "../options.ts";
import { printExport, wholeLines } from "../terminal/output.ts";

export interface ExportOptions {
  out?: string;
  format?: ExportFormat;
  subjects?: SubjectsPlace;
}

export function withExportOptions(command: Command): Command {
  return command
    .option("-o, --out <file>", "write the results to this .csv, .jsonl or .json file")
    .option(
      "--format <format>",
      "csv or jsonl (default: by the file's name, or jsonl)",
      choice(ExportFormat.options),
    )
    .option(
      "--subjects <where>",
      "each row's input and output: first, last or none (default: last in CSV, or else none)",
      choice(SubjectsPlace.options),
    );
}

/** A program that opens one of these would not find what it expects. */
const OTHER_FORMATS = /^\.(tsv|xlsx?|ods|parquet|ya?ml|md|html?)$/;

const draftOf = (out: string): string => `${out}.partial`;

/** Makes the file's folder, or refuses its name, before any verdict is paid for. */
export function prepareExport({ out, format }: ExportOptions): void {
  if (out === undefined) return;
  const ending = extname(out).toLowerCase();
  if (!format && OTHER_FORMATS.test(ending)) {
    throw usageError(`Cannot write a ${ending} file.`, "End its name in .csv, .jsonl or .json.");
  }
  try {
    if (/[/\\]$/.test(out) || statSync(out, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error("it is a folder");
    }
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(draftOf(out), "");
    rmSync(draftOf(out));
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    throw usageError(`Cannot write ${out}: ${cause}.`, "Give --out another file.");
  }
}

/** Writes to `out`, whole or not at all, or else to standard output. */
export async function exportResults(
  client: AssayClient,
  id: string,
  { out, format, subjects }: ExportOptions,
): Promise<void> {
  if (out === undefined) {
    return printExport(
      await client.batches.export(id, format ?? "jsonl", subjects),
      format ?? "jsonl",
    );
  }
  prepareExport({ out, format });
  const ending = extname(out).toLowerCase();
  const reply = await client.batches.export(
    id,
    format ?? (ending === ".csv" ? "csv" : "jsonl"),
    subjects,
  );
  const lines = reply.body ?? [];
  const body = !format && ending === ".json" ? jsonList(lines) : lines;
  try {
    await pipeline(body, createWriteStream(draftOf(out)));
    await rename(draftOf(out), out);
  } finally {
    await rm(draftOf(out), { force: true });
  }
}

async function* jsonList(body: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<string> {
  let separator = "";
  yield "[";
  for await (const lines of wholeLines(body)) {
    for (const line of lines.split("\n").filter(Boolean)) {
      yield `${separator}\n${line}`;
      separator = ",";
    }
  }
  yield "\n]\n";
}
