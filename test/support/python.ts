// Pinned Python environments. Each is installed beside its requirements.txt on first use.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe } from "vitest";
import { installUnlessCurrent, succeed } from "./installing.ts";

export const binOf = (folder: string): string => join(folder, ".venv/bin");

export function installPython(folder: string) {
  return installUnlessCurrent(join(folder, "requirements.txt"), join(folder, ".venv"), async () => {
    await succeed("python3", ["-m", "venv", "--clear", ".venv"], { cwd: folder });
    const install = ["-m", "pip", "install", "--quiet", "--no-compile", "-r", "requirements.txt"];
    await succeed(join(binOf(folder), "python"), install, { cwd: folder });
  });
}

/** `describe`, for tests that need Python. */
export function describeWithPython(name, tests) {
  const check = "import ensurepip, sys; assert sys.version_info >= (3, 11)";
  if (spawnSync("python3", ["-c", check]).status === 0) return describe(name, tests);
  const missing = "python3 is not on the PATH, is older than 3.11, or has no venv module";
  if (process.env.ASSAY_REQUIRE_PYTHON) throw new Error(`${missing}.`);
  process.stderr.write(`Skipping ${name}: ${missing}.\n`);
  return describe.skip(name, tests);
}
