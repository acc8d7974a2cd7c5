import { resolve } from "node:path";
import { Command as BaseCommand } from "commander";
import { AssayClient } from "../client/client.ts";
import { EXIT, type ExitCode, requireHttpAddress, usageError } from "./errors.ts";
import type { Lease } from "./local/leases.ts";
import { homeFile } from "./paths.ts";
import { note, printJson, printText } from "./terminal/output.ts";

interface GlobalOptions {
  json?: boolean;
  data?: string;
  maxPause?: number;
}

/** What every command is given. Text that is printed through it loses its control characters. */
export interface Cli {
  json: boolean;
  /** The local data folder. */
  data: string;
  maxPauseSeconds?: number;
  /** A client for ASSAY_URL, or else for the data folder's server, which is started if need be. */
  connect(): Promise<AssayClient>;
  /** One request through `connect`. */
  request: AssayClient["request"];
  /** Prints `reply` under --json, and otherwise what `render` makes of it. */
  print<Reply>(reply: Reply, render: (reply: Reply) => string): void;
  /** Reads a whole list, and prints it as one page. */
  printList<Item>(list: AsyncIterable<Item>, render: (items: Item[]) => string): Promise<void>;
  /** A remark on standard error, which keeps standard output fit for a pipe. */
  note(text: string): void;
}

/** Gets the `Cli`, then commander's arguments and options. It may return an exit code. */
export type Handler<Args extends unknown[]> = (
  cli: Cli,
  ...args: Args
) => Promise<ExitCode | undefined> | Promise<void>;

/**
 * A command whose handler is given a `Cli`. Whatever the handler throws is reported, and sets the
 * exit code.
 *
 * @example
 *     new Command("retire").argument("<ref>").handle(async (cli, ref: string) => {
 *       const reply = await cli.request("POST", route`/v1/rubrics/${ref}/retire`);
 *       cli.print(reply, () => `Retired ${ref}.`);
 *     });
 */
export class Command extends BaseCommand {
  override createCommand(name?: string): Command {
    return new Command(name);
  }

  handle<Args extends unknown[]>(handler: Handler<Args>): this {
    return this.action(async (...args) => {
      const { json = false, data, maxPause } = this.optsWithGlobals<GlobalOptions>();
      const folder = data === undefined ? homeFile(".assay") : resolve(data);
      let lease: Promise<Lease> | undefined;
      const cli: Cli = {
        json,
        data: folder,
        maxPauseSeconds: maxPause,
        async connect() {
          const { ASSAY_URL: url, ASSAY_API_KEY: apiKey } = process.env;
          if (url) return remoteClient(url, apiKey);
          lease ??= import("./local/on-demand.ts").then(({ leaseServer }) => leaseServer(folder));
          const local = await lease;
          return new AssayClient({ url: local.url, apiKey: apiKey || local.key });
        },
        request: async (method, path, options) =>
          (await cli.connect()).request(method, path, options),
        print: (reply, render) => (json ? printJson(reply) : printText(render(reply))),
        async printList(list, render) {
          const items = await Array.fromAsync(list);
          cli.print({ items, nextCursor: null }, () => render(items));
        },
        note,
      };
      try {
        process.exitCode = (await handler(cli, ...(args as Args))) ?? EXIT.passed;
      } finally {
        await (await lease?.catch(() => undefined))?.release();
      }
    });
  }
}

function remoteClient(url: string, apiKey: string | undefined): AssayClient {
  requireHttpAddress("ASSAY_URL", url, "http://127.0.0.1:8787");
  if (!apiKey) {
    throw usageError(
      "ASSAY_URL is set, and ASSAY_API_KEY is not.",
      "Set it to a key of that server, or unset ASSAY_URL to use the local data folder.",
    );
  }
  return new AssayClient({ url, apiKey });
}
