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
 * Concurrency is kept beside the key and not in the file's name: people stop a batch to change it,
 * and should not pay for the rows twice.
 */
interface Bookmark {
  file: string;
  remove(): void;
}

export async function bookmarkFor(folder: string, request: BatchInput): Promise<Bookmark> {
  makeDataFolder(folder);
  mkdirSync(join(folder, "batches"), { recursive: true });
  const { concurrency: _, ...work } = request;
  const file = join(folder, "batches", await hashOf([process.env.ASSAY_URL, work]));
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
  if (!wasMarked)
    writePrivate(bookmark.file, `${crypto.randomUUID()} ${request.concurrency ?? ""}`);
  const [idempotencyKey, first] = readFileSync(bookmark.file, "utf8").split(" ");
  const concurrency = first ? Number(first) : undefined;
  let announce = wasMarked;
  const { batches } = await cli.connect();
  const batch = await batches.create(
    { ...request, concurrency },
    {
      idempotencyKey,
      onProgress(state) {
        if (state.status === "Cancelled") return;
        if (announce) cli.note(`Picking up batch ${state.id}. To start anew, add --restart.`);
        if (announce && request.concurrency && request.concurrency !== state.concurrency) {
          cli.note(
            `It keeps its concurrency of ${state.concurrency}. To change that, run \`assay batch cancel ${state.id}\`, then this command with --reuse.`,
          );
        }
        announce = false;
        onProgress(state);
      },
    },
  );
  if (!wasMarked || batch.status !== "Cancelled") return batch;
  bookmark.remove();
  return startOrResume(cli, request, bookmark, onProgress);
}
