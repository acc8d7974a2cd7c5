import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { V4WorkerOptions } from "miniflare";
import { diskFull, fullStorageIn } from "../../core/full-storage.ts";
import { packageFile } from "../paths.ts";
import { lock } from "./lock.ts";
import type { Manifest } from "./manifest.ts";
import { migrate } from "./migrate.ts";
import type { LocalModel } from "./model/llama-server.ts";
import { preventWorkerdOrphans } from "./orphans.ts";
import { freePort, HOST } from "./ports.ts";
import { type LogLine, startRuntime } from "./runtime.ts";
import { makeDataFolder, type WorkerSettings, workerSettings } from "./settings.ts";

/** Long enough for a server that is stopping to finish. */
const FOLDER_WAIT_MS = 1500;

export interface LocalServer {
  url: string;
  settings: WorkerSettings;
  model?: LocalModel;
  stop(): Promise<void>;
}

export interface ServerOptions {
  /** The text of a module to run in the Worker's place, which imports it as ./worker.js. */
  wrapper?: string;
  /** Called once the folder and the port are known to be free, since it may take minutes. */
  startModel?: () => Promise<LocalModel>;
}

/** Serves the built Worker on a data folder. Null when another process is serving that folder. */
export async function startLocalServer(
  folder: string,
  port: number,
  log: LogLine,
  { wrapper, startModel }: ServerOptions = {},
): Promise<LocalServer | null> {
  makeDataFolder(folder);
  const unlock = lock(join(folder, "lock"), FOLDER_WAIT_MS);
  if (!unlock) return null;
  await freePort(port);
  const model = await startModel?.();
  const settings = { ...(await workerSettings(folder)), ...model?.settings };
  const manifest: Manifest = JSON.parse(readFileSync(packageFile("dist/manifest.json"), "utf8"));
  preventWorkerdOrphans();
  await migrate(folder, manifest, log).catch((error) => {
    throw isDiskFull(folder) ? diskFull() : error;
  });
  const address = Promise.withResolvers<URL>();
  const worker = {
    ...manifest.worker,
    modulesRoot: packageFile("dist"),
    modules: [
      ...(wrapper
        ? [{ type: "ESModule", path: packageFile("dist/main.js"), contents: wrapper }]
        : []),
      { type: "ESModule", path: packageFile("dist/worker.js") },
    ],
    bindings: { ...manifest.vars, ...settings },
    serviceBindings: {
      LOCAL_DISK: () => Response.json(isDiskFull(folder)),
      LOCAL_PORT: async () => Response.json(Number((await address.promise).port)),
    },
    // Straight to the Worker: Miniflare's usual port passes every request through one of its own.
    unsafeDirectSockets: [{ host: HOST, port }],
  } as V4WorkerOptions;
  const runtime = await startRuntime(folder, worker, log);
  address.resolve(await runtime.unsafeGetDirectURL());
  return {
    url: (await address.promise).origin,
    settings,
    model,
    async stop() {
      await runtime.dispose();
      await model?.stop();
      unlock();
    },
  };
}

/** Enough for a database's journal and a few writes. */
const ROOM = 256 * 1024;

/** Tries a write, since asking for the free space would miss a user's quota. */
function isDiskFull(folder: string): boolean {
  const probe = join(folder, "room");
  try {
    writeFileSync(probe, Buffer.alloc(ROOM, 1));
    return false;
  } catch (error) {
    return fullStorageIn(error) !== undefined;
  } finally {
    rmSync(probe, { force: true });
  }
}
