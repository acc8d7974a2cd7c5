import { join } from "node:path";
import type { Miniflare, V4WorkerOptions } from "miniflare";

export type LogLine = (line: string) => void;

/**
 * The isolates that emulate D1 and R2 keep tiny heaps, so V8 seldom collects them, while each dead
 * request holds native memory that V8 does not count. These flags make V8 collect sooner, and set no limit.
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
