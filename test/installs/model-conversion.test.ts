// Converted models, run by the real llama.cpp, against what Transformers makes of the same files.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { convertToGguf } from "../../src/cli/local/model/convert/convert.ts";
import { findLlamaServer } from "../../src/cli/local/model/install.ts";
import { startLlamaServer } from "../../src/cli/local/model/llama-server.ts";
import reference from "../fixtures/tiny-models.json" with { type: "json" };
import { scratchFolder } from "../support/cli.ts";
import { FIRST_START_MS } from "../support/local-model.ts";
import { tinyModel } from "../support/tiny-model.ts";

/** What storing weights in 8 bits may move a log-probability by. */
const ROUNDING = 0.06;

let program;
beforeAll(async () => {
  program = await findLlamaServer(console.error);
}, FIRST_START_MS);

it.each(Object.entries(reference.models))(
  "%s predicts as it does in Transformers",
  async (name, expected) => {
    const folder = scratchFolder(tinyModel(name));
    const file = join(folder, "model.gguf");
    await convertToGguf(folder, file);
    const { settings, stop } = await startLlamaServer({
      program,
      file,
      name,
      logFile: join(folder, "log"),
    });
    onTestFinished(stop);
    const post = async (path, body) => {
      const headers = { Authorization: `Bearer ${settings.OPENAI_API_KEY}` };
      const request = { method: "POST", headers, body: JSON.stringify(body) };
      return (await fetch(new URL(path, settings.OPENAI_BASE_URL), request)).json();
    };

    // The model was trained on less than the context that Assay asks for.
    expect(settings).toMatchObject({
      ASSAY_MODEL_CONTEXT_TOKENS: "2048",
      ASSAY_MODEL_CONCURRENCY: "1",
    });
    const { tokens } = await post("/tokenize", { content: reference.text, add_special: true });
    expect(tokens).toEqual(expected.tokens);
    // The grammar keeps noise from ending in half a character, which llama.cpp cannot return.
    const reply = await post("/completion", {
      prompt: tokens,
      n_predict: 1,
      n_probs: 300,
      grammar: 'root ::= "a"',
    });
    const [{ top_logprobs: predicted }] = reply.completion_probabilities;
    for (const [token, logprob] of Object.entries(expected.nextTokenLogprobs)) {
      const found = predicted.find(({ id }) => id === Number(token));
      expect(Math.abs(found.logprob - logprob)).toBeLessThan(ROUNDING);
    }
  },
);

const spoil = (name, content) => (folder) => writeFileSync(join(folder, name), content);
const { "model.safetensors": weights } = tinyModel("qwen2");

it.each([
  ["scales positions by the method", { rope_scaling: { type: "yarn" } }],
  ["config.json has no usable use_sliding_window", { use_sliding_window: true }],
  ["are not every fourth", { architectures: ["SmolLM3ForCausalLM"], no_rope_layers: [1, 0] }],
  ["more tokens than embeddings", { vocab_size: 100 }],
  ["has no tokenizer.json", {}, (folder) => rmSync(join(folder, "tokenizer.json"))],
  ["no chat template", {}, spoil("tokenizer_config.json", '{"eos_token": "<|im_end|>"}')],
  ["config.json is unreadable", {}, spoil("config.json", "{")],
  ["is cut short", {}, spoil("model.safetensors", weights.subarray(0, -1))],
  ["not a safetensors file", {}, spoil("model.safetensors", "version https://git-lfs")],
  ["not a safetensors file", {}, spoil("model.safetensors", "\x01\0\0\0\0\0\0\0{")],
])("refuses a model with the words: %s", async (words, changes, damage) => {
  const folder = scratchFolder(tinyModel("qwen2", changes));
  damage?.(folder);
  await expect(convertToGguf(folder, join(folder, "model.gguf"))).rejects.toThrow(words);
});
