import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Batch } from "../../api/batches.ts";
import type { BatchInput } from "../../client/batches.ts";
import { hashOf } from "../../core/hash.ts";
import type { Cli } from "../action.ts";
import { makeDataFolder, writePrivate } from "../local/settings.ts";

/**
 * A file that holds the idempotency key of a batch not yet seen to its end. It is written before
 * the batch is sent, so the same command finds the same batch however the first run ended.
 */
export interface Bookmark {
  file: string;
  remove(): void;
}

export async function bookmarkFor(folder: string, request: BatchInput): Promise<Bookmark> {
  makeDataFolder(folder);
  mkdirSync(join(folder, "batches"), { recursive: true });
  const file = join(folder, "batches", await hashOf([process.env.ASSAY_URL, request]));
  return { file, remove: () => rmSync(file, { force: true }) };
}

/** The bookmarked batch with all of its items sent; or a new one, if it was cancelled. */
export async function startOrResume(
  cli: Cli,
  request: BatchInput,
  bookmark: Bookmark,
  onProgress: (batch: Batch) => void,
): Promise<Batch> {
  const wasMarked = existsSync(bookmark.file);
  if (!wasMarked) writePrivate(bookmark.file, crypto.randomUUID());
  let announce = wasMarked;
  const batch = await (await cli.connect()).batches.create(request, {
    idempotencyKey: readFileSync(bookmark.file, "utf8"),
    onProgress(state) {
      if (state.status === "Cancelled") return;
      if (announce) cli.note(`Picking up batch ${state.id}. To start anew, add --restart.`);
      announce = false;
      onProgress(state);
    },
  });
  if (!wasMarked || batch.status !== "Cancelled") return batch;
  bookmark.remove();
  return startOrResume(cli, request, bookmark, onProgress);
}
