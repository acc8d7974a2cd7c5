// Finds llama.cpp's server, or installs it once in the user's cache folder.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { z } from "zod";
import { endWithThisProcess } from "../orphans.ts";
import type { LogLine } from "../runtime.ts";
import { writePrivate } from "../settings.ts";
import { download, fetchJson, type Host } from "./download.ts";
import { cannotRunModel, makeOnce, userCache } from "./machine.ts";

const BUILD = 9222;
const RELEASE = `https://api.github.com/repos/ggml-org/llama.cpp/releases/tags/b${BUILD}`;
const ARCHIVES: Record<string, string> = {
  darwin: `macos-${process.arch}.tar.gz`,
  linux: `ubuntu-${process.arch}.tar.gz`,
  win32: `win-cpu-${process.arch}.zip`,
};

const Release = z.object({
  assets: z.array(
    z.object({
      name: z.string(),
      size: z.number(),
      digest: z.string().nullish(),
      browser_download_url: z.string(),
    }),
  ),
});

export async function findLlamaServer(note: LogLine): Promise<string> {
  if (isOnPath("llama-server")) return "llama-server";
  const folder = join(userCache(), "assay", `llama.cpp-${BUILD}`);
  // A conda environment cannot be moved into place, so this file says that the install is whole.
  const record = join(folder, "installed");
  await makeOnce(record, note, async () => {
    const files = join(folder, "files");
    rmSync(files, { recursive: true, force: true });
    // On Windows, a conda environment's programs run only while it is activated.
    const conda = process.platform !== "win32" && isOnPath("micromamba");
    note(`Installing llama.cpp from ${conda ? "conda-forge" : "its makers"}, once, into ${folder}`);
    const program = await (conda ? installFromConda(files) : installRelease(RELEASE, files));
    writePrivate(record, relative(folder, program));
  });
  return join(folder, readFileSync(record, "utf8"));
}

async function installFromConda(folder: string): Promise<string> {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await run("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    folder,
    ...channel,
    `llama.cpp=${BUILD}`,
  ]);
  return join(folder, "bin", "llama-server");
}

/** Unpacks this machine's archive of the GitHub release at `url`, and gives its server's path. */
export async function installRelease(url: string, folder: string): Promise<string> {
  const host: Host = {
    patienceMs: 60_000,
    refusal: (status) => notInstalled(`GitHub answered ${status}`),
  };
  const name = `llama-b${BUILD}-bin-${ARCHIVES[process.platform]}`;
  const release = Release.safeParse(await fetchJson(host, url)).data;
  const asset = release?.assets.find((candidate) => candidate.name === name);
  if (!asset?.digest)
    throw notInstalled(`it has no build for ${process.platform} on ${process.arch}`);

  mkdirSync(folder, { recursive: true });
  const archive = join(folder, name);
  const checksum = { algorithm: "sha256", hex: asset.digest.replace("sha256:", "") } as const;
  await download(host, { url: asset.browser_download_url, size: asset.size, checksum }, archive);
  // Git for Windows puts a tar on PATH that cannot read zip files. Windows's own can.
  const tar = process.platform === "win32" ? `${process.env.SystemRoot}\\System32\\tar.exe` : "tar";
  await run(tar, ["-xf", archive, "-C", folder]);
  rmSync(archive);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const program = files.find((path) => basename(path, ".exe") === "llama-server");
  if (!program) throw notInstalled(`${name} holds no llama-server`);
  return join(folder, program);
}

function isOnPath(program: string): boolean {
  return !spawnSync(program, ["--version"], { stdio: "ignore" }).error;
}

async function run(program: string, args: string[]): Promise<void> {
  const child = spawn(program, args, { stdio: ["ignore", 2, 2] });
  endWithThisProcess(child);
  const [code] = await once(child, "exit").catch(() => {
    throw notInstalled(`that needs ${program}`);
  });
  if (code !== 0) throw notInstalled(`${program} failed, and its error is above`);
}

function notInstalled(reason: string): Error {
  return cannotRunModel(
    `Could not install llama.cpp: ${reason}.`,
    "Install it with Homebrew, winget or conda, so that llama-server is on PATH, and start again.",
  );
}
