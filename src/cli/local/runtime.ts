import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename, join } from "node:path";
import type { Miniflare, V4WorkerOptions } from "miniflare";

export type LogLine = (line: string) => void;

/**
 * The isolates that emulate D1 and R2 keep tiny heaps, so V8 seldom collects them, while each dead
 * request holds native memory that V8 does not count. These make it collect sooner, and cap nothing.
 */
const V8_FLAGS = "--initial-old-space-size=1 --max-semi-space-size=4";
/** Under any flag, workerd compiles its own scripts afresh, and says so as if it were a fault. */
const FLAGS_NOTICE = "bootstrap compile cache failed";

/** Starts workerd on a data folder's storage. */
export async function startRuntime(
  folder: string,
  worker: V4WorkerOptions,
  log: LogLine,
): Promise<Miniflare> {
  const { convertV4MiniflareOptions, Miniflare } = await import("miniflare");
  process.env.MINIFLARE_WORKERD_V8_FLAGS ??= V8_FLAGS;
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      workers: [worker],
      host: "127.0.0.1",
      cf: false,
      resourcePersistencePath: storageOf(folder),
      handleStructuredLogs: ({ message }: { message: string }) => {
        if (!message.includes(FLAGS_NOTICE)) log(message);
      },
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
