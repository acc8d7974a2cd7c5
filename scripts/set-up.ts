import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { needsInstall, root, staleTargets } from "../bin/checkout.js";
import { lock } from "../src/cli/local/lock.ts";

const PATIENCE_MS = 15 * 60_000;

/** Installs and builds what a checkout lacks. A second process waits, then finds nothing to do. */
export async function setUp(): Promise<void> {
  const stamps = join(root, "dist", ".stamps");
  mkdirSync(stamps, { recursive: true });
  const unlock = lock(join(stamps, "lock"), PATIENCE_MS);
  if (!unlock) throw new Error("Another process is still installing or building this checkout.");
  try {
    if (needsInstall()) install();
    const { build } = await import("./build.ts");
    for (let [target] = staleTargets(); target; [target] = staleTargets()) await build(target);
  } finally {
    unlock();
  }
}

function install(): void {
  console.error("Installing dependencies…");
  // No dependency needs its install script, and our own `prepare` would wait for the lock we hold.
  const { status } = spawnSync("npm ci --ignore-scripts --include=dev --loglevel=error", {
    cwd: root,
    env: { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH },
    shell: true,
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) throw new Error("npm could not install the dependencies; its error is above.");
}
