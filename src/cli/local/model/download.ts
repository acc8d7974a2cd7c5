// Downloads that resume and are checked. The hub's own library does neither, nor shows progress.
import { createHash } from "node:crypto";
import { createReadStream, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { retry } from "../../../core/retry.ts";
import { progressBar } from "../../terminal/progress.ts";
import { cannotRunModel } from "./machine.ts";

const RETRIES = 3;
const MB = 1e6;

export interface Host {
  headers?: Record<string, string>;
  /** A connection that is silent for this long is given up. */
  patienceMs: number;
  /** What to tell the user of a 4xx reply. */
  refusal(status: number): Error;
}

export interface RemoteFile {
  url: string;
  size: number;
  /** Git hashes a file with a header before it, which is the `prefix`. */
  checksum: { algorithm: "sha1" | "sha256"; prefix?: string; hex: string };
}

class Interruption extends Error {}

export function fetchJson(host: Host, url: string): Promise<unknown> {
  return persistently(url, async () => {
    const response = await get(host, url, AbortSignal.timeout(host.patienceMs));
    return response.json().catch(interrupted);
  });
}

export function bytesAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Completes the file at `path`, whatever an earlier attempt left there, and checks all of it. */
export async function download(host: Host, file: RemoteFile, path: string): Promise<void> {
  if (bytesAt(path) < file.size) {
    const bar =
      file.size > 10 * MB ? progressBar(megabytes(file.size), megabytes(bytesAt(path))) : null;
    const onProgress = (bytes: number): void => bar?.update(megabytes(bytes));
    await persistently(file.url, () => appendRest(host, file, path, onProgress)).finally(bar?.stop);
  }
  const { algorithm, prefix = "", hex } = file.checksum;
  const hash = createHash(algorithm).update(prefix);
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  if (hash.digest("hex") === hex) return;
  rmSync(path);
  throw cannotRunModel(
    `The download of ${basename(path)} does not match its published checksum, and was deleted.`,
    "Run the command again. If this repeats, a proxy or a mirror is changing the file.",
  );
}

const megabytes = (bytes: number): number => Math.ceil(bytes / MB);

async function appendRest(
  host: Host,
  { url, size }: RemoteFile,
  path: string,
  onProgress: (bytes: number) => void,
): Promise<void> {
  let have = bytesAt(path);
  if (have >= size) return;
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new Error("it went silent")), host.patienceMs);
  try {
    const response = await get(host, url, silence.signal, have ? { Range: `bytes=${have}-` } : {});
    // A server may ignore the range, and send the whole file.
    if (response.status !== 206) have = 0;
    const output = await open(path, have ? "a" : "w");
    try {
      for await (const chunk of chunksOf(response)) {
        have += chunk.length;
        await output.writeFile(chunk);
        timer.refresh();
        onProgress(have);
        // The checksum refuses a file that is too long, which must not fill the disk first.
        if (have > size) break;
      }
      await output.sync();
    } finally {
      await output.close();
    }
    if (have < size) throw new Interruption("the file was cut short");
  } finally {
    clearTimeout(timer);
  }
}

/** Marks a failed read, so that the download is tried again after one but not after a failed write. */
async function* chunksOf(response: Response): AsyncIterable<Uint8Array> {
  try {
    yield* response.body ?? [];
  } catch (error) {
    interrupted(error as Error);
  }
}

async function get(host: Host, url: string, signal: AbortSignal, more = {}): Promise<Response> {
  const headers = { ...host.headers, ...more };
  const response = await fetch(url, { headers, signal }).catch(interrupted);
  if (response.ok) return response;
  await response.body?.cancel();
  const { status } = response;
  throw status >= 500 || status === 429
    ? new Interruption(`it answered ${status}`)
    : host.refusal(status);
}

function interrupted(error: Error): never {
  throw new Interruption((error.cause as Error | undefined)?.message || error.message);
}

async function persistently<T>(url: string, attempt: () => Promise<T>): Promise<T> {
  try {
    return await retry(attempt, {
      retries: RETRIES,
      minTimeout: 500,
      when: (error) => error instanceof Interruption,
    });
  } catch (error) {
    if (!(error instanceof Interruption)) throw error;
    throw cannotRunModel(
      `Could not download from ${new URL(url).host}: ${error.message}.`,
      "Check the connection and run the command again, which resumes. Behind a proxy, set HTTPS_PROXY and NODE_USE_ENV_PROXY=1.",
    );
  }
}
