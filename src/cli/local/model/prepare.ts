import { hash } from "node:crypto";
import { mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { usageError } from "../../errors.ts";
import { progressBar } from "../../terminal/progress.ts";
import type { LogLine } from "../runtime.ts";
import {
  checkConvertible,
  convertToGguf,
  isWeightsFile,
  SETTINGS_FILES,
} from "./convert/convert.ts";
import { bytesAt, download } from "./download.ts";
import { modelsFolder, openRepository } from "./hub.ts";
import { makeOnce, requireDisk, requireMemory, sizeText } from "./machine.ts";

// From what the user named to a GGUF file, downloaded and converted once.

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

// Which of the files in a repository or a folder make up the model.

const USUAL_QUANTS = ["Q4_K_M", "Q8_0"];
const GGUF_ENDING = /(-\d{5}-of-\d{5})?\.gguf$/i;
/** GGUF files that accompany a model: its image encoder, and data for quantizing it. */
const NOT_A_MODEL = /mmproj|^imatrix|\.imatrix\./i;

interface ModelFile {
  path: string;
  size: number;
}

interface Choice<File> {
  format: "gguf" | "safetensors";
  /** In order. llama.cpp is given the first part of a GGUF model, and finds the rest. */
  weights: File[];
  settings: File[];
}

function totalSize(files: ModelFile[]): number {
  return files.reduce((sum, { size }) => sum + size, 0);
}

function chooseFiles<File extends ModelFile>(
  model: string,
  unsorted: File[],
  quant?: string,
): Choice<File> {
  const files = unsorted.toSorted((a, b) => a.path.localeCompare(b.path, "en"));
  const ggufs = files.filter(
    ({ path }) => GGUF_ENDING.test(path) && !NOT_A_MODEL.test(basename(path)),
  );
  if (ggufs.length > 0) {
    const versions = Map.groupBy(ggufs, ({ path }) => path.replace(GGUF_ENDING, ""));
    const chosen = chooseVersion(model, [...versions.keys()], quant);
    return { format: "gguf", weights: versions.get(chosen) ?? [], settings: [] };
  }
  const weights = files.filter(({ path }) => isWeightsFile(path));
  if (weights.length === 0) {
    throw usageError(
      `${model} has neither a .gguf file nor model.safetensors.`,
      "Name a GGUF or safetensors version of a chat model.",
    );
  }
  if (quant) {
    throw usageError(
      `${model} has no GGUF files to choose :${quant} from.`,
      `Leave :${quant} out, and Assay converts its safetensors.`,
    );
  }
  const settings = files.filter(({ path }) => SETTINGS_FILES.includes(path));
  return { format: "safetensors", weights, settings };
}

function chooseVersion(model: string, versions: string[], quant?: string): string {
  // The shortest name that fits, so that Q4_K_M is not taken for its variant UD-Q4_K_M.
  const byLength = versions.toSorted((a, b) => a.length - b.length);
  const named = (wanted: string): string | undefined => {
    const word = new RegExp(`(^|[-._])${wanted.replaceAll(".", "\\.")}($|[-.])`, "i");
    return byLength.find((version) => word.test(basename(version)));
  };
  const only = versions.length === 1 ? versions[0] : undefined;
  const chosen = quant ? named(quant) : (only ?? USUAL_QUANTS.map(named).find(Boolean));
  if (chosen) return chosen;
  throw usageError(
    `${model} has no ${quant ?? USUAL_QUANTS.join(" or ")} file. It has ${versions.map((version) => basename(version)).join(", ")}.`,
    "Choose one: by OWNER/NAME:QUANT on the hub, or by its path in a folder.",
  );
}
