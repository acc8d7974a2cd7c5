import { existsSync } from "node:fs";
import type { ExportPage, ExportPart, ExportStart, ImportProgress } from "../../api/transfer.ts";
import type { AssayClient } from "../../client/client.ts";
import { count } from "../../core/phrases.ts";
import { type Cli, Command } from "../command.ts";
import { usageError } from "../errors.ts";
import {
  checkExportFile,
  describeUnfinished,
  readExportLines,
  writeExportFile,
} from "../export-file.ts";
import { progressBar } from "../terminal/progress.ts";

const PARTS_PER_NOTE = 200;

async function* partsOf(cli: Cli, client: AssayClient, first: string): AsyncGenerator<ExportPart> {
  let cursor: string | null = first;
  for (let read = 1; cursor !== null; read++) {
    // Reading is safe to repeat. The client retries only a POST with a key.
    const options = { body: { cursor }, idempotencyKey: crypto.randomUUID() };
    const page: ExportPage = await client.request("POST", "/v1/exports/next", options);
    if (page.part) yield page.part;
    if (read % PARTS_PER_NOTE === 0) cli.note(`${count(read, "part")} read…`);
    cursor = page.nextCursor;
  }
}

export const exportCommand = new Command("export")
  .description("Write the whole installation to a file")
  .argument("<file>", "such as assay.jsonl.gz; compressed if it ends in .gz")
  .option("--force", "replace the file if it exists")
  .handle(async (cli, file: string, { force }: { force?: boolean }) => {
    if (file === "-") throw usageError("An export is written to a file.", "Give its name.");
    if (!force && existsSync(file)) {
      throw usageError(`${file} exists.`, "Choose another name, or replace it with --force.");
    }
    const client = await cli.connect();
    const { header, cursor } = await client.request<ExportStart>("POST", "/v1/exports");
    const summary = await writeExportFile(file, header, partsOf(cli, client, cursor));
    const unfinished = describeUnfinished(header);
    cli.print(summary, () =>
      [
        `Exported to ${file}. It holds every subject's text, and no source's or sink's secret.`,
        ...unfinished,
        ...(unfinished.length > 0 ? ["To move that too, let it finish and export again."] : []),
      ].join("\n"),
    );
  });

async function sendParts(
  client: AssayClient,
  file: string,
  { id, received }: ImportProgress,
  parts: number,
): Promise<void> {
  const bar = progressBar(parts, received);
  try {
    // The header comes before part 0.
    let index = -1;
    for await (const body of readExportLines(file)) {
      if (index >= received && index < parts) {
        await client.request("PUT", `/v1/imports/${id}/parts/${index}`, { body });
        bar.update(index + 1);
      }
      index++;
    }
  } finally {
    bar.stop();
  }
}

function describeSecrets({ needSecrets: { sources, sinks } }: ImportProgress): string[] {
  return [
    ...sources.map(
      (name) => `Source ${name} refuses deliveries until: assay sources update ${name} --secret …`,
    ),
    ...sinks.map(
      (name) =>
        `Sink ${name} is disabled until: assay sinks update ${name} --enabled --secret … (for Slack, --url …)`,
    ),
  ];
}

export const importCommand = new Command("import")
  .description("Fill a new installation from an export; run it again to resume")
  .argument("<file>", "a file that assay export wrote")
  .handle(async (cli, file: string) => {
    const { header, parts, sha256 } = await checkExportFile(file);
    const client = await cli.connect();
    const path = `/v1/imports/${sha256}`;
    const begun = await client.request<ImportProgress>("PUT", path, { body: header });
    if (begun.status === "Running") await sendParts(client, file, begun, parts);
    const body = { header, parts };
    const done = await client.request<ImportProgress>("PUT", `${path}/end`, { body });
    cli.print(done, () =>
      [
        begun.status === "Done" ? `${file} has been imported already.` : `Imported ${file}.`,
        ...describeUnfinished(header),
        ...describeSecrets(done),
      ].join("\n"),
    );
  });
