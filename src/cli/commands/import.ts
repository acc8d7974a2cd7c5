import { Command } from "commander";
import type { ImportProgress } from "../../api/transfer.ts";
import type { AssayClient } from "../../client/client.ts";
import { action } from "../action.ts";
import { checkExportFile, describeUnfinished, readExportLines } from "../export-file.ts";
import { progressBar } from "../terminal/progress.ts";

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
      (name) => `Sink ${name} is disabled until: assay sinks update ${name} --enabled --secret …`,
    ),
  ];
}

export default new Command("import")
  .description("Fill a new installation from an export; run it again to resume")
  .argument("<file>", "a file that assay export wrote")
  .action(
    action(async (cli, file: string) => {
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
    }),
  );
