import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { ExportFormat } from "../../api/evaluations.ts";
import type { AssayClient } from "../../client/client.ts";
import { choice } from "../options.ts";
import { printText } from "../terminal/output.ts";

export interface ExportOptions {
  out?: string;
  format?: ExportFormat;
}

export function withExportOptions(command: Command): Command {
  return command
    .option("-o, --out <file>", "write the results to this file")
    .option(
      "--format <format>",
      "csv or jsonl (default: csv for a .csv file)",
      choice(ExportFormat.options),
    );
}

/** Writes to `out`, whole or not at all, or else to standard output. */
export async function exportResults(
  client: AssayClient,
  id: string,
  { out, format }: ExportOptions,
): Promise<void> {
  const byName = extname(out ?? "").toLowerCase() === ".csv" ? "csv" : "jsonl";
  const reply = await client.batches.export(id, format ?? byName);
  if (out === undefined && process.stdout.isTTY) return printText(await reply.text());
  const body = reply.body ?? [];
  if (out === undefined) return pipeline(body, process.stdout, { end: false });
  const draft = `${out}.partial`;
  try {
    await pipeline(body, createWriteStream(draft));
    await rename(draft, out);
  } finally {
    await rm(draft, { force: true });
  }
}
