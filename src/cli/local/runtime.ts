import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename, join } from "node:path";
import type { Miniflare, V4WorkerOptions } from "miniflare";

export type LogLine = (line: string) => void;

/** Starts workerd on a data folder's storage. */
export async function startRuntime(
  folder: string,
  worker: V4WorkerOptions,
  log: LogLine,
): Promise<Miniflare> {
  const { convertV4MiniflareOptions, Miniflare } = await import("miniflare");
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      workers: [worker],
      host: "127.0.0.1",
      cf: false,
      resourcePersistencePath: storageOf(folder),
      handleStructuredLogs: ({ message }: { message: string }) => log(message),
    }),
  );
  await runtime.ready;
  return runtime;
}

export function storageOf(folder: string): string {
  return join(folder, "storage");
}

/**
 * Miniflare stops workerd on every exit that it sees. After `kill -9` it sees none, and workerd
 * would keep the port and the storage. So a shell waits beside each workerd for our end of its
 * pipe to close. Windows ends a process's children by itself.
 */
export function preventOrphans(): void {
  if (process.platform === "win32") return;
  subscribe("child_process", (message) => {
    const child = (message as { process: ChildProcess }).process;
    child.once("spawn", () => {
      if (!basename(child.spawnfile).startsWith("workerd")) return;
      const guard = spawn("/bin/sh", ["-c", `read _; kill -9 ${child.pid}`], {
        stdio: ["pipe", "ignore", "ignore"],
      });
      child.once("exit", () => guard.kill("SIGKILL"));
    });
  });
}
