import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));

/** For a Node that is to run Assay. build-first.ts says why. */
export const nodeFlags = process.env.TEST_NODE_SNAPSHOT
  ? [`--snapshot-blob=${process.env.TEST_NODE_SNAPSHOT}`]
  : [];

/** A new folder holding `files` (path to content). It is removed when the test run ends. */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(process.env.TEST_SCRATCH ?? tmpdir(), "assay-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The machine's environment without its own models, keys and npm run, plus `env`. */
export function cleanEnv(env = {}) {
  const own = /^(OPENAI_|ASSAY_|INIT_CWD$|npm_(package|lifecycle|config_local_prefix))/;
  const kept = Object.entries(process.env).filter(([name]) => !own.test(name));
  return { ...Object.fromEntries(kept), ...env };
}

/** Starts any program. `finished` gives `{code, stdout, stderr}`. */
export function spawnProgram(program, args, { cwd = checkout, env, stdin = "" } = {}) {
  const child = spawn(program, args, { cwd, env: cleanEnv(env) });
  child.stdin.on("error", () => {}).end(stdin);
  const finished = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({ code, stdout, stderr }),
  );
  return { child, finished };
}

/**
 * Starts the built command line, against `server` if one is given. Without `cwd` it runs in the
 * checkout, but never on the checkout's own .assay or .dev.vars.
 */
export function spawnCli(args, { server, cwd, env, stdin } = {}) {
  const target = server && { ASSAY_URL: server.url, ASSAY_API_KEY: server.key };
  const home = !cwd && { ASSAY_HOME: scratchFolder() };
  return spawnProgram(process.execPath, [...nodeFlags, join(checkout, "dist/cli.js"), ...args], {
    cwd,
    stdin,
    env: { ...home, ...target, ...env },
  });
}

/** Runs `assay ARGS` to its end, and gives `{code, stdout, stderr}`. */
export function runCli(args, options) {
  return spawnCli(args, options).finished;
}
