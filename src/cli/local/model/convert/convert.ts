import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readArchitecture } from "./architecture.ts";
import { type Metadata, typed, weightCount, writeGguf } from "./gguf.ts";
import { readSafetensors } from "./safetensors.ts";
import { readTokenizer } from "./tokenizer.ts";

/** The files beside the weights that converting reads. */
export const SETTINGS_FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "chat_template.jinja",
];

export function isWeightsFile(name: string): boolean {
  return /^model(-\d+-of-\d+)?\.safetensors$/.test(name);
}

/** Throws if the model cannot be converted. No weights are read, so it runs before their download. */
export function checkConvertible(folder: string): void {
  readTokenizer(folder, readArchitecture(folder).vocabularySize);
}

/** Turns a folder in the format of Transformers into one GGUF file. */
export async function convertToGguf(
  folder: string,
  target: string,
  onProgress: (share: number) => void = () => {},
): Promise<void> {
  const architecture = readArchitecture(folder);
  const metadata: Metadata = {
    ...architecture.metadata,
    "general.quantization_version": typed.u32(2),
    ...readTokenizer(folder, architecture.vocabularySize),
  };
  const files = readdirSync(folder).filter(isWeightsFile).sort();
  const shards = await Promise.all(files.map((name) => readSafetensors(join(folder, name))));
  const tensors = architecture.arrange(shards.flat());
  const total = tensors.reduce((sum, tensor) => sum + weightCount(tensor), 0);
  let done = 0;
  await writeGguf(target, metadata, tensors, (count) => {
    done += count;
    onProgress(done / total);
  });
}
