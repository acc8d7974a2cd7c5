import { Option } from "commander";
import type { SignInLink } from "../../api/keys.ts";
import { HttpClient } from "../../client/http.ts";
import type { Cli } from "../command.ts";
import { usageError } from "../errors.ts";
import { integer } from "../options.ts";
import { offerLeases, takeLease } from "./leases.ts";
import { type LocalServer, type ServerOptions, startLocalServer } from "./server.ts";

export function portOption(usual: number): Option {
  const option = new Option("--port <number>", "0 takes any free port");
  return option.argParser(integer(0, 65535)).default(usual);
}

/** Serves the data folder, says so in the words of `announce`, and returns after Ctrl-C. */
export async function serveUntilStopped(
  cli: Cli,
  port: number,
  announce: (server: LocalServer, signInUrl: string) => string,
  options?: ServerOptions,
): Promise<void> {
  const server = await startLocalServer(cli.data, port, cli.note, options);
  if (!server) throw await alreadyServed(cli.data);
  const stopped = stopSignal();
  try {
    const { url } = server;
    const key = server.settings.ASSAY_ADMIN_KEY;
    const client = new HttpClient({ url, apiKey: key });
    const { url: signInUrl } = await client.request<SignInLink>("POST", "/v1/sign-in-links");
    await offerLeases(cli.data, { url, key });
    cli.print({ url, data: cli.data, signInUrl }, () => announce(server, signInUrl));
    await (server.model ? Promise.race([stopped, server.model.crash()]) : stopped);
  } finally {
    await server.stop();
  }
}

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
