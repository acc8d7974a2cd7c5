import { existsSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { Command, Option } from "commander";
import { action } from "../action.ts";
import { usageError } from "../errors.ts";
import { offerLeases, takeLease } from "../local/leases.ts";
import { serveOnDemand } from "../local/on-demand.ts";
import { type LocalServer, startLocalServer } from "../local/server.ts";
import { adminKeyFile } from "../local/settings.ts";
import { integer } from "../options.ts";
import { paint } from "../terminal/text.ts";

interface Options {
  port: number;
  onDemand?: boolean;
}

export default new Command("serve")
  .description("Serve Assay on this machine, with its data in a local folder")
  .option("--port <number>", "0 takes any free port", integer(0, 65535), 8787)
  .addOption(new Option("--on-demand", "stop when no command is using it").hideHelp())
  .action(
    action(async (cli, options: Options) => {
      if (options.onDemand) return serveOnDemand(cli.data);
      const server = await startLocalServer(cli.data, options.port, cli.note);
      if (!server) throw await alreadyServed(cli.data);
      const stopped = stopSignal();
      await offerLeases(cli.data, { url: server.url, key: server.settings.ASSAY_ADMIN_KEY });
      cli.print({ url: server.url, data: cli.data }, () => howToUse(server, cli.data));
      await stopped;
      await server.stop();
    }),
  );

function stopSignal(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      // Miniflare's own handlers exit without waiting for workerd to be gone.
      process.removeAllListeners(signal).on(signal, resolve);
    }
  });
}

async function alreadyServed(folder: string): Promise<Error> {
  const lease = await takeLease(folder);
  await lease?.release();
  const where = lease ? ` at ${lease.url}, by process ${lease.pid}` : " by another process";
  return usageError(
    `The data folder ${folder} is already being served${where}.`,
    "Use that server, stop it, or choose another folder with --data.",
  );
}

function howToUse({ url, settings }: LocalServer, folder: string): string {
  const keyFile = adminKeyFile(folder);
  const kept =
    existsSync(keyFile) && readFileSync(keyFile, "utf8").trim() === settings.ASSAY_ADMIN_KEY;
  const nearby = relative(".", keyFile);
  const key = kept ? `$(cat "${nearby.startsWith("..") ? keyFile : nearby}")` : "$ASSAY_ADMIN_KEY";
  const noModel = "none by default; set OPENAI_BASE_URL, OPENAI_API_KEY and ASSAY_MODEL for one";
  return [
    `Assay is ready at ${paint("bold", url)}`,
    "",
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
