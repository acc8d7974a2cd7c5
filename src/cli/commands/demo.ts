import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Cli, Command } from "../command.ts";
import { fillDemo } from "../demo/fill.ts";
import { usageError } from "../errors.ts";
import { portOption, serveUntilStopped } from "../local/foreground.ts";
import { homeFile } from "../paths.ts";
import { paint } from "../terminal/text.ts";

const MARKER = "demo";

export default new Command("demo")
  .description("Serve sample data from a folder of its own, to see every page with no model")
  .addOption(portOption(8788))
  .handle(async (cli, { port }: { port: number }, command: Command) => {
    const data = command.optsWithGlobals().data === undefined ? homeFile(".assay-demo") : cli.data;
    // A line for each request would push the link out of sight.
    process.env.ASSAY_LOG ??= "errors";
    if (!existsSync(join(data, MARKER))) await makeDemo(data, cli.note);
    await serveUntilStopped({ ...cli, data }, port, (_server, signInUrl) =>
      [
        "The demo is ready. This link signs you in, once:",
        "",
        `  ${paint("bold", signInUrl)}`,
        "",
        `It is all sample data, kept in ${data}. Delete that folder to start afresh.`,
        "Ctrl-C stops it.",
      ].join("\n"),
    );
  });

/** Filled beside its place and then moved in, so that an interrupted demo is never served. */
async function makeDemo(folder: string, note: Cli["note"]): Promise<void> {
  if (existsSync(folder) && readdirSync(folder).length > 0) {
    throw usageError(
      `The folder ${folder} is in use, and the demo would mix sample data into it.`,
      "Leave out --data, or name a new folder.",
    );
  }
  note("Judging 30 days of sample support replies…");
  const unfinished = `${folder}.unfinished-demo`;
  rmSync(unfinished, { recursive: true, force: true });
  await fillDemo(unfinished, note);
  writeFileSync(join(unfinished, MARKER), "This folder holds the sample data of `assay demo`.\n");
  rmSync(folder, { recursive: true, force: true });
  renameSync(unfinished, folder);
}
