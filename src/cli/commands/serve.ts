import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { Command, Option } from "commander";
import { action } from "../action.ts";
import { portOption, serveUntilStopped } from "../local/foreground.ts";
import { serveOnDemand } from "../local/on-demand.ts";
import type { LocalServer } from "../local/server.ts";
import { adminKeyFile } from "../local/settings.ts";
import { paint } from "../terminal/text.ts";

interface Options {
  port: number;
  onDemand?: boolean;
}

export default new Command("serve")
  .description("Serve Assay on this machine, with its data in a local folder")
  .addOption(portOption(8787))
  .addOption(new Option("--on-demand", "stop when no command is using it").hideHelp())
  .action(
    action(async (cli, options: Options) => {
      if (options.onDemand) return serveOnDemand(cli.data);
      await serveUntilStopped(cli, options.port, (server, link) =>
        howToUse(server, cli.data, link),
      );
    }),
  );

function howToUse({ url, settings }: LocalServer, folder: string, signInUrl: string): string {
  const keyFile = adminKeyFile(folder);
  const kept =
    existsSync(keyFile) && readFileSync(keyFile, "utf8").trim() === settings.ASSAY_ADMIN_KEY;
  const nearby = relative(".", keyFile);
  const key = kept ? `$(cat "${nearby.startsWith("..") ? keyFile : nearby}")` : "$ASSAY_ADMIN_KEY";
  const noModel = "none by default; set OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL for one";
  return [
    `Assay is ready at ${paint("bold", url)}`,
    "",
    `  Sign in    ${signInUrl} (works once)`,
    `  Data       ${folder}`,
    `  Model      ${settings.ASSAY_MODEL ?? noModel}`,
    `  Admin key  ${kept ? `in ${keyFile}` : "the value of ASSAY_ADMIN_KEY"}`,
    "",
    "Commands on this data folder find the server and its key by themselves. Over HTTP:",
    "",
    `  export ASSAY_URL=${url} ASSAY_API_KEY=${key}`,
    '  curl -H "Authorization: Bearer $ASSAY_API_KEY" $ASSAY_URL/v1/rubrics',
    "",
    "Ctrl-C stops it.",
  ].join("\n");
}
