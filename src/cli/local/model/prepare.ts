// From what the user named to a GGUF file, downloaded and converted once.
import { hash } from "node:crypto";
import { mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { usageError } from "../../errors.ts";
import { progressBar } from "../../terminal/progress.ts";
import type { LogLine } from "../runtime.ts";
import { makeOnce } from "./cache.ts";
import { type Choice, chooseFiles, type ModelFile, totalSize } from "./choose.ts";
import { checkConvertible, convertToGguf } from "./convert/convert.ts";
import { bytesAt, download } from "./download.ts";
import { modelsFolder, openRepository } from "./hub.ts";
import { requireDisk, requireMemory, sizeText } from "./machine.ts";

const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?::(\w[\w.-]*))?$/;
/** Converting turns 16 bits a weight, the usual, into 8.5. */
const CONVERTED_SHARE = 8.5 / 16;

export async function fromHub(model: string, note: LogLine): Promise<string> {
  const [, name, quant] = HUB_NAME.exec(model) ?? [];
  // A mistyped path may look like a model's name, and should not be sent to the hub.
  if (!name || /\.(gguf|safetensors)$/.test(model)) {
    throw usageError(
      `"${model}" is neither a file, a folder nor a name on the Hugging Face hub.`,
      "Write a name as OWNER/NAME, or OWNER/NAME:QUANT for a GGUF repository.",
    );
  }
  const folder = join(modelsFolder(), name.replace("/", "--"), quant?.toUpperCase() ?? "default");
  const ready = join(folder, "ready");
  await makeOnce(ready, note, async () => {
    const { host, files } = await openRepository(name);
    const choice = chooseFiles(name, files, quant);
    const { format, weights, settings } = choice;
    const downloads = join(folder, "downloads");
    const placeOf = ({ path }: ModelFile): string => join(downloads, basename(path));
    mkdirSync(downloads, { recursive: true });

    for (const file of settings) await download(host, file, placeOf(file));
    if (format === "safetensors") checkConvertible(downloads);
    requireMemory(ggufSize(choice));
    const missing = weights.reduce((sum, file) => sum + file.size - bytesAt(placeOf(file)), 0);
    requireDisk(folder, missing + (format === "gguf" ? 0 : ggufSize(choice)));
    for (const file of weights) {
      note(`Downloading ${file.path} of ${name}, once: ${sizeText(file.size)}`);
      await download(host, file, placeOf(file));
    }

    if (format === "safetensors") {
      await convert(downloads, ready, note);
    } else {
      // An earlier attempt may have left a file that the repository no longer has.
      const wanted = weights.map(({ path }) => basename(path));
      const stale = readdirSync(downloads).filter((file) => !wanted.includes(file));
      for (const file of stale) rmSync(join(downloads, file));
      renameSync(downloads, ready);
    }
    rmSync(downloads, { recursive: true, force: true });
  });
  return firstPart(ready);
}

export async function fromDisk(model: string, note: LogLine): Promise<string> {
  if (model.endsWith(".safetensors")) return fromFolder(dirname(resolve(model)), note);
  if (statSync(model).isDirectory()) return fromFolder(resolve(model), note);
  requireMemory(statSync(model).size);
  return resolve(model);
}

async function fromFolder(source: string, note: LogLine): Promise<string> {
  const files = readdirSync(source).flatMap((path) => {
    const stats = statSync(join(source, path), { throwIfNoEntry: false });
    return stats?.isFile() ? [{ path, size: stats.size, modified: stats.mtimeMs }] : [];
  });
  const choice = chooseFiles(source, files);
  requireMemory(ggufSize(choice));
  if (choice.format === "gguf") return join(source, choice.weights[0]?.path ?? "");

  // A model that is trained further is converted again, in place of the last conversion.
  const folder = join(modelsFolder(), "folders", shortHash(realpathSync(source)));
  const ready = join(folder, `ready-${shortHash(JSON.stringify(choice))}`);
  await makeOnce(ready, note, async () => {
    checkConvertible(source);
    const outdated = readdirSync(folder).filter((entry) => entry.startsWith("ready-"));
    for (const entry of outdated) rmSync(join(folder, entry), { recursive: true });
    requireDisk(folder, ggufSize(choice));
    await convert(source, ready, note);
  });
  return firstPart(ready);
}

async function convert(source: string, target: string, note: LogLine): Promise<void> {
  const draft = join(dirname(target), "converting");
  mkdirSync(draft, { recursive: true });
  note("Converting it for llama.cpp, once");
  const bar = progressBar(100);
  try {
    await convertToGguf(source, join(draft, "model.gguf"), (share) =>
      bar.update(Math.floor(share * 100)),
    );
    renameSync(draft, target);
  } finally {
    bar.stop();
    rmSync(draft, { recursive: true, force: true });
  }
}

function ggufSize({ format, weights }: Choice<ModelFile>): number {
  return totalSize(weights) * (format === "gguf" ? 1 : CONVERTED_SHARE);
}

function firstPart(folder: string): string {
  const [name] = readdirSync(folder)
    .filter((file) => /\.gguf$/i.test(file))
    .sort();
  if (name) return join(folder, name);
  throw usageError(`The model is missing from ${folder}.`, "Delete that folder, and start again.");
}

function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 16);
}
