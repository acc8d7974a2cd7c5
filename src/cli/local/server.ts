import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import type { V4WorkerOptions } from "miniflare";
import { usageError } from "../errors.ts";
import { packageFile } from "../paths.ts";
import { lock } from "./lock.ts";
import type { Manifest } from "./manifest.ts";
import { migrate } from "./migrate.ts";
import { type LogLine, preventOrphans, startRuntime } from "./runtime.ts";
import { makeDataFolder, type WorkerSettings, workerSettings } from "./settings.ts";

const HOST = "127.0.0.1";
/** Long enough for a server that is stopping to finish. */
const FOLDER_WAIT_MS = 1500;

export interface LocalServer {
  url: string;
  settings: WorkerSettings;
  stop(): Promise<void>;
}

/**
 * Serves the built Worker on a data folder. Null when another process is serving that folder.
 * `wrapper` is the text of a module to run in its place, which imports it as ./worker.js.
 */
export async function startLocalServer(
  folder: string,
  port: number,
  log: LogLine,
  wrapper?: string,
): Promise<LocalServer | null> {
  makeDataFolder(folder);
  const unlock = lock(join(folder, "lock"), FOLDER_WAIT_MS);
  if (!unlock) return null;
  await requireFreePort(port);
  const settings = await workerSettings(folder);
  const manifest: Manifest = JSON.parse(readFileSync(packageFile("dist/manifest.json"), "utf8"));
  preventOrphans();
  await migrate(folder, manifest, log);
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
    // Straight to the Worker: Miniflare's usual port passes every request through one of its own.
    unsafeDirectSockets: [{ host: HOST, port }],
  } as V4WorkerOptions;
  const runtime = await startRuntime(folder, worker, log);
  return {
    url: (await runtime.unsafeGetDirectURL()).origin,
    settings,
    async stop() {
      await runtime.dispose();
      unlock();
    },
  };
}

async function requireFreePort(port: number): Promise<void> {
  const probe = createServer().listen(port, HOST);
  try {
    await once(probe, "listening");
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    throw usageError(
      `Port ${port} is ${taken ? "already in use" : "not open to this user"}.`,
      "Choose another with --port, or any free one with --port 0.",
    );
  }
  probe.close();
}
