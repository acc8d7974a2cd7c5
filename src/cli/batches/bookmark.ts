import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../core/hash.ts";
import { makeDataFolder, writePrivate } from "../local/settings.ts";

export interface Bookmark {
  idempotencyKey: string;
  isResumed: boolean;
  remove(): void;
}

/**
 * The idempotency key of a batch that has not been seen to its end. It is on disk before the
 * batch is sent, so the same command finds the same batch however the first run ended.
 */
export async function bookmarkFor(
  folder: string,
  request: unknown,
  restart = false,
): Promise<Bookmark> {
  makeDataFolder(folder);
  mkdirSync(join(folder, "batches"), { recursive: true });
  const file = join(folder, "batches", await hashOf([process.env.ASSAY_URL, request]));
  const isResumed = !restart && existsSync(file);
  if (!isResumed) writePrivate(file, crypto.randomUUID());
  return {
    idempotencyKey: readFileSync(file, "utf8"),
    isResumed,
    remove: () => rmSync(file, { force: true }),
  };
}
