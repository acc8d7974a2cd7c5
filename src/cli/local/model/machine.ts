import { existsSync, mkdirSync, statfsSync } from "node:fs";
import { homedir, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { AssayError } from "../../../core/errors.ts";
import { DAY_MS } from "../../../core/periods.ts";
import { lock } from "../lock.ts";
import type { LogLine } from "../runtime.ts";

// Where models are kept, and whether the machine has room for one. That is asked before gigabytes
// are downloaded.

/** The least that a model's context and Assay itself take beside the weights. */
const MEMORY_BESIDE_WEIGHTS = 1e9;

const NO_DISK_HINT =
  "Free some space, or set XDG_CACHE_HOME (for models alone, HF_HOME) to a folder on a larger disk.";

export function sizeText(bytes: number): string {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function requireMemory(weightBytes: number): void {
  const needed = weightBytes + MEMORY_BESIDE_WEIGHTS;
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  if (needed <= memory) return;
  throw cannotRunModel(
    `This model needs at least ${sizeText(needed)} of memory, and this machine has ${sizeText(memory)}.`,
    "Name a smaller model, or a GGUF repository with a smaller :QUANT.",
  );
}

export function requireDisk(folder: string, needed: number): void {
  const { bavail, bsize } = statfsSync(folder);
  if (needed <= bavail * bsize) return;
  throw cannotRunModel(
    `This model needs ${sizeText(needed)} in ${folder}, and the disk has ${sizeText(bavail * bsize)} free.`,
    NO_DISK_HINT,
  );
}

/** A fault of the machine or the network, not of what the user typed. It exits 3. */
export function cannotRunModel(message: string, hint: string): AssayError {
  return new AssayError(500, { code: "local_model_failed", message, hint });
}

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
