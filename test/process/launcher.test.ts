import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { checkout, scratchFolder, spawnProgram } from "../support/cli.ts";

const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const PRETEND_NODE_20 =
  'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.1.0"})';

/** A machine whose Node is too old. Its micromamba, if it has one, installs the running Node. */
function oldMachine(hasMicromamba) {
  const micromamba = `#!/bin/sh
    [ "$1" = create ] || exit 0
    /bin/mkdir -p "$5/bin" && /bin/ln -s "${process.execPath}" "$5/bin/node"`;
  const folder = scratchFolder(hasMicromamba ? { micromamba } : {});
  if (hasMicromamba) chmodSync(join(folder, "micromamba"), 0o755);
  const launcher = ["--import", PRETEND_NODE_20, join(checkout, "bin/assay.js")];
  const env = { PATH: folder, XDG_CACHE_HOME: folder };
  return (...args) => spawnProgram(process.execPath, [...launcher, ...args], { env }).finished;
}

describe("on a Node that is too old, the launcher", () => {
  it("stops and names the version to install", async () => {
    const { code, stderr } = await oldMachine(false)("--version");
    expect([code, stderr]).toEqual([3, expect.stringContaining("Install Node 24")]);
  });

  it("installs a newer one once, and passes on its output and exit code", async () => {
    const assay = oldMachine(true);
    const first = await assay("--version");
    expect(first).toMatchObject({ code: 0, stdout: `${version}\n` });
    expect(first.stderr).toContain("Installing Node 24");
    const second = await assay("no-such-command");
    expect(second.code).toBe(2);
    expect(second.stderr).not.toContain("Installing");
  });
});
