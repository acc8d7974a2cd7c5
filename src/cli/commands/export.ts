import { existsSync } from "node:fs";
import { Command } from "commander";
import type { ExportPage, ExportPart, ExportStart } from "../../api/transfer.ts";
import type { AssayClient } from "../../client/client.ts";
import { count } from "../../core/phrases.ts";
import { action, type Cli } from "../action.ts";
import { usageError } from "../errors.ts";
import { describeUnfinished, writeExportFile } from "../export-file.ts";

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

export default new Command("export")
  .description("Write the whole installation to a file")
  .argument("<file>", "such as assay.jsonl.gz; compressed if it ends in .gz")
  .option("--force", "replace the file if it exists")
  .action(
    action(async (cli, file: string, { force }: { force?: boolean }) => {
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
    }),
  );
