import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import { AssayError } from "../../../core/errors.ts";

// Whether the machine has room for a model, asked before gigabytes are downloaded.

/** The least that a model's context and Assay itself take beside the weights. */
const MEMORY_BESIDE_WEIGHTS = 1e9;

export const NO_DISK_HINT =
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
