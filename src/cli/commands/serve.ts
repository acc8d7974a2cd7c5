import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { Option } from "commander";
import { Command } from "../command.ts";
import { portOption, serveUntilStopped } from "../local/foreground.ts";
import { DEFAULT_MODEL, startLocalModel } from "../local/model/llama-server.ts";
import { serveOnDemand } from "../local/on-demand.ts";
import type { LocalServer } from "../local/server.ts";
import { adminKeyFile } from "../local/settings.ts";
import { paint } from "../terminal/text.ts";

interface Options {
  port: number;
  localModel?: string;
  onDemand?: boolean;
}

export default new Command("serve")
  .description("Serve Assay on this machine, with its data in a local folder")
  .addOption(portOption(8787))
  .addOption(
    new Option(
      "--local-model [model]",
      "judge with a model run on this machine: a Hugging Face name, a GGUF file or a folder",
    ).preset(DEFAULT_MODEL),
  )
  .addOption(new Option("--on-demand", "stop when no command is using it").hideHelp())
  .handle(async (cli, options: Options) => {
    if (options.onDemand) return serveOnDemand(cli.data);
    const { port, localModel } = options;
    const startModel =
      localModel === undefined ? undefined : () => startLocalModel(localModel, cli);
    await serveUntilStopped(cli, port, (server, link) => howToUse(server, cli.data, link), {
      startModel,
    });
  });

function howToUse(
  { url, settings, model }: LocalServer,
  folder: string,
  signInUrl: string,
): string {
  const keyFile = adminKeyFile(folder);
  const kept =
    existsSync(keyFile) && readFileSync(keyFile, "utf8").trim() === settings.ASSAY_ADMIN_KEY;
  const nearby = relative(".", keyFile);
  const key = kept ? `$(cat "${nearby.startsWith("..") ? keyFile : nearby}")` : "$ASSAY_ADMIN_KEY";
  const noModel = "none; add --local-model, or set OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL";
  return [
    `Assay is ready at ${paint("bold", url)}`,
    "",
    `  Sign in    ${signInUrl} (works once)`,
    `  Data       ${folder}`,
    `  Model      ${model?.description ?? settings.ASSAY_MODEL ?? noModel}`,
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
