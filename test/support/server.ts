import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, cleanEnv, nodeFlags, scratchFolder } from "./cli.ts";
import { startScriptedModel } from "./scripted-model.ts";

/** A data folder that has its schema already, which saves a third of a server's start. */
function migratedFolder() {
  const folder = scratchFolder();
  const { TEST_MIGRATED } = process.env;
  if (TEST_MIGRATED) cpSync(TEST_MIGRATED, folder, { recursive: true });
  return folder;
}

/**
 * Starts the real `assay serve`. Pass an earlier server's `data` to restart on its folder, and
 * `bin` to run another copy of the executable. Outside Vitest, build first.
 */
export async function startServer({
  env = {},
  port = 0,
  command = "serve",
  // The demo fills a folder of its own.
  data = command === "serve" ? migratedFolder() : scratchFolder(),
  options = [],
  cwd = scratchFolder(),
  bin = join(checkout, "dist/cli.js"),
} = {}) {
  const args = [bin, command, "--json", "--port", String(port), "--data", data, ...options];
  // In a process group of its own, so that one signal reaches its tree and nothing else.
  const child = spawn(process.execPath, [...nodeFlags, ...args], {
    cwd,
    env: cleanEnv(env),
    detached: true,
  });
  const exited = once(child, "close");
  const killTree = () => process.kill(-child.pid, "SIGKILL");
  process.on("exit", killTree);
  child.on("exit", () => process.off("exit", killTree));

  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const [announcement] = await Promise.race([once(child.stdout, "data"), exited]);
  const { url, signInUrl } = JSON.parse(String(announcement)) ?? {};
  if (!url) throw new Error(`The server did not start: ${await exited.then(() => log)}`);
  const { key } = JSON.parse(readFileSync(join(data, "server.json"), "utf8"));

  const end = async (signal) => {
    if (child.exitCode === null && child.signalCode === null) signal();
    await exited;
  };
  return {
    url,
    signInUrl,
    key,
    data,
    pid: child.pid,
    /** All that the server and the Worker have logged. */
    log: () => log,
    api: (method, path, body, headers) => callApi({ url, key }, method, path, body, headers),
    stop: () => end(() => child.kill("SIGTERM")),
    kill9: () => end(killTree),
  };
}

/** A string or bytes go as they are, anything else as JSON. A reply that is not JSON is text. */
async function callApi({ url, key }, method, path, body, extraHeaders = {}) {
  const headers = new Headers({ Authorization: `Bearer ${key}` });
  if (body !== undefined) headers.set("Content-Type", "application/json");
  for (const [name, value] of Object.entries(extraHeaders)) headers.set(name, value);
  const raw = typeof body === "string" || body instanceof Uint8Array;
  const request = { method, headers, body: raw ? body : JSON.stringify(body), redirect: "manual" };
  const response = await fetch(url + path, request);
  const text = await response.text();
  const isJson = text && /^application\/json\b/.test(response.headers.get("Content-Type"));
  return {
    status: response.status,
    body: isJson ? JSON.parse(text) : text,
    headers: response.headers,
  };
}

/** A server whose default model, "judge", is scripted. `stop` ends both. */
export async function startJudgingServer(options = {}) {
  const model = await startScriptedModel();
  const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "unused", ASSAY_MODEL: "judge" };
  const server = await startServer({ ...options, env: { ...env, ...options.env } });
  return { ...server, model, stop: () => server.stop().then(model.close) };
}
