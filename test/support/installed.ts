import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { lock } from "../../src/cli/local/lock.ts";
import { checkout, scratchFolder, spawnProgram } from "./cli.ts";

async function succeed(program, args, cwd) {
  const { code, stdout, stderr } = await spawnProgram(program, args, { cwd }).finished;
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
}

/** The path of a new tarball. Test files take turns, since packing rewrites dist/types. */
export async function packed(...flags) {
  const folder = scratchFolder();
  const unlock = lock(join(dirname(folder), "pack.lock"), 600_000);
  try {
    await succeed("npm", ["pack", ...flags, "--pack-destination", folder], checkout);
  } finally {
    unlock?.();
  }
  return join(folder, readdirSync(folder)[0]);
}

/** A repository of the working tree, so that uncommitted changes are what is tested. */
async function repository() {
  const folder = scratchFolder();
  await succeed("git", ["init", "--quiet"], folder);
  const tree = [`--git-dir=${join(folder, ".git")}`, `--work-tree=${checkout}`];
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  await succeed("git", [...tree, "add", "--all"], checkout);
  await succeed(
    "git",
    [...tree, ...author, "commit", "--quiet", "--no-gpg-sign", "-m", "Snapshot"],
    checkout,
  );
  return `git+${pathToFileURL(folder)}`;
}

/**
 * Installs the package from "pack" or "git" into a new project outside the checkout, holding
 * `files`. `assay(args, options)` runs its executable there. It is slow: install once a test file.
 */
export async function installPackage(source, files = {}) {
  const folder = scratchFolder({ "package.json": '{"private": true, "type": "module"}', ...files });
  const spec = await (source === "git" ? repository() : packed());
  await succeed("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", spec], folder);
  const bin = join(folder, "node_modules", ".bin", "assay");
  return {
    folder,
    bin,
    assay: (args, options = {}) => spawnProgram(bin, args, { cwd: folder, ...options }).finished,
  };
}
