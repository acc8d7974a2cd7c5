import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { DAY_MS } from "../../../core/periods.ts";
import { lock } from "../lock.ts";
import type { LogLine } from "../runtime.ts";
import { cannotRunModel, NO_DISK_HINT } from "./machine.ts";

export function userCache(): string {
  return process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

/**
 * Calls `make` unless `path` exists. `make` must create `path` in one step, as its last. Only one
 * process works in the folder that holds `path` at a time; a second waits, and then finds it made.
 */
export async function makeOnce(
  path: string,
  note: LogLine,
  make: () => Promise<void>,
): Promise<void> {
  if (existsSync(path)) return;
  const folder = dirname(path);
  let unlock: (() => void) | null = null;
  try {
    mkdirSync(folder, { recursive: true });
    const lockFile = join(folder, "lock");
    unlock = lock(lockFile, 0);
    if (!unlock) note(`Waiting for another process that is filling ${folder}`);
    while (!unlock) unlock = lock(lockFile, DAY_MS);
    if (!existsSync(path)) await make();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOSPC" && code !== "EDQUOT") throw error;
    throw cannotRunModel(`The disk that holds ${folder} is full.`, NO_DISK_HINT);
  } finally {
    unlock?.();
  }
}
