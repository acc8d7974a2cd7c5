import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { randomHex } from "../../../core/hash.ts";
import { sleep } from "../../../core/values.ts";
import type { Cli } from "../../command.ts";
import { endWithThisProcess } from "../orphans.ts";
import { freePort, HOST } from "../ports.ts";
import { findLlamaServer } from "./install.ts";
import { cannotRunModel } from "./machine.ts";
import { fromDisk, fromHub } from "./prepare.ts";

// Runs llama.cpp's server on one model, for this process alone.

const POLL_MS = 100;
const LOG_LINES_SHOWN = 4;
/** The most that Assay allows. Without a GPU, reading a long subject takes minutes. */
const CALL_TIMEOUT_MS = 600_000;
/** The share of the context that is kept for the reply. */
const REPLY_SHARE = 1 / 4;

/** llama.cpp's own variables, so that the user's environment can override each. */
const TUNING = {
  LLAMA_ARG_CTX_SIZE: "8192",
  LLAMA_ARG_N_PARALLEL: "1",
  // By default it keeps up to 8 GB of past prompts, which is all the memory of a small laptop.
  LLAMA_ARG_CACHE_RAM: "0",
  LLAMA_ARG_REASONING: "off",
};

const Properties = z.object({
  total_slots: z.int().positive(),
  default_generation_settings: z.object({ n_ctx: z.int().positive() }),
});

export interface LocalModel {
  description: string;
  /** The Worker's variables that make this model its default judge. */
  settings: Record<string, string>;
  /** Rejects, with the cause, when the model's process ends. */
  crash(): Promise<never>;
  stop(): Promise<void>;
}

interface Launch {
  program: string;
  file: string;
  name: string;
  logFile: string;
}

/** Resolves once the model is loaded. */
export async function startLlamaServer({
  program,
  file,
  name,
  logFile,
}: Launch): Promise<LocalModel> {
  const port = await freePort(0);
  const url = `http://${HOST}:${port}`;
  const key = randomHex(32);
  const address = ["--host", HOST, "--port", String(port)];
  const log = openSync(logFile, "w", 0o600);
  // Shifting the context would drop part of the subject, and judge the rest.
  const child = spawn(
    program,
    ["--model", file, "--alias", name, ...address, "--no-context-shift"],
    {
      // Every user of the machine can read a process's arguments, so the key is not among them.
      env: { ...TUNING, ...process.env, LLAMA_API_KEY: key },
      stdio: ["ignore", log, log],
      // Ctrl-C then reaches Assay alone, which stops the Worker before the model that it is calling.
      detached: process.platform !== "win32",
    },
  );
  closeSync(log);
  endWithThisProcess(child);
  let ending: string | undefined;
  const ended = once(child, "exit").then(
    ([code, signal]) => (ending = signal ?? `exit code ${code}`),
    (error: Error) => (ending = error.message),
  );

  let properties = await readProperties(url, key);
  for (; !properties; properties = await readProperties(url, key)) {
    if (ending) throw whyEnded(ending, logFile);
    await sleep(POLL_MS);
  }
  const context = properties.default_generation_settings.n_ctx;
  return {
    description: `${name}, on this machine, with a context of ${context.toLocaleString("en")} tokens`,
    settings: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: key,
      ASSAY_MODEL: name,
      ASSAY_MODEL_FIRST: "true",
      ASSAY_MODEL_TIGHT_SCHEMA: "true",
      ASSAY_MODEL_ONLY: "true",
      ASSAY_MODEL_CONTEXT_TOKENS: String(context),
      ASSAY_MODEL_MAX_TOKENS: String(Math.floor(context * REPLY_SHARE)),
      ASSAY_MODEL_CONCURRENCY: String(properties.total_slots),
      ASSAY_MODEL_TIMEOUT_MS: String(CALL_TIMEOUT_MS),
    },
    async crash() {
      throw whyEnded(await ended, logFile);
    },
    async stop() {
      // llama.cpp has nothing to save, and on a gentler signal it first finishes its current reply.
      child.kill("SIGKILL");
      await ended;
    },
  };
}

/** What the server settled on, which may be less than was asked. Undefined while it is loading. */
async function readProperties(
  url: string,
  key: string,
): Promise<z.infer<typeof Properties> | undefined> {
  const headers = { Authorization: `Bearer ${key}` };
  const response = await fetch(`${url}/props`, { headers }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (!response || response.status === 503) return undefined;
  const properties = Properties.safeParse(body).data;
  if (properties) return properties;
  throw cannotRunModel(
    `llama-server did not give its context size (${response.status}).`,
    "Upgrade llama.cpp, or take it off PATH so that Assay installs its own.",
  );
}

function whyEnded(ending: string, logFile: string): Error {
  const log = readFileSync(logFile, "utf8").trim();
  const architecture = /unknown model architecture: '(.*?)'/.exec(log)?.[1];
  if (architecture) {
    return cannotRunModel(
      `This llama.cpp does not know the architecture "${architecture}".`,
      "Put a newer llama-server on PATH, or name another model.",
    );
  }
  const lessMemory = `Close other programs, name a smaller model, or lower LLAMA_ARG_CTX_SIZE. Its log is ${logFile}`;
  if (ending === "SIGKILL") {
    return cannotRunModel("llama-server was killed, as happens when memory runs out.", lessMemory);
  }
  if (/failed to allocate|out of memory|insufficient memory|bad_alloc/i.test(log)) {
    return cannotRunModel("There is too little free memory for this model.", lessMemory);
  }
  if (/invalid magic|failed to read magic|not within the file bounds/.test(log)) {
    return cannotRunModel(
      "The model's file is cut short, or is not a GGUF file.",
      "Fetch the file anew, or name another model.",
    );
  }
  const lastLines = log.split("\n").slice(-LOG_LINES_SHOWN).join("\n");
  return cannotRunModel(
    `llama-server stopped (${ending}).\n${lastLines}`.trim(),
    `See ${logFile}, and start again.`,
  );
}

/** docs/local-model.md gives the grounds for this choice. */
export const DEFAULT_MODEL = "Qwen/Qwen3-4B-GGUF:Q4_K_M";

/** Runs a model that is named by a path or a hub name, first fetching whatever that needs. */
export async function startLocalModel(model: string, { data, note }: Cli): Promise<LocalModel> {
  const onDisk = existsSync(model);
  const file = await (onDisk ? fromDisk : fromHub)(model, note);
  const program = await findLlamaServer(note);
  const name = onDisk ? basename(resolve(model), ".gguf") : model;
  note(`Loading ${file}`);
  return startLlamaServer({ program, file, name, logFile: join(data, "model.log") });
}
