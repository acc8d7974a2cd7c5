import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const OLDEST = [22, 19];
const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "assay", "node-24");
const cachedNode = join(cache, "bin", "node");

/** The running Node if it is new enough, otherwise Node 24 in the user's cache folder. */
export function findNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if ((major - OLDEST[0] || minor - OLDEST[1]) >= 0) return process.execPath;
  if (!existsSync(cachedNode)) installNode();
  return cachedNode;
}

// Each attempt fills a folder of its own and is linked into place once whole, so an interrupted
// or concurrent install is never mistaken for a finished one.
function installNode() {
  const need = `Node ${OLDEST.join(".")} or later is needed, and this is ${process.versions.node}.`;
  if (spawnSync("micromamba", ["--version"]).error) {
    throw new Error(`${need} Install Node 24 from https://nodejs.org and try again.`);
  }
  console.error(`${need} Installing Node 24 from conda-forge, once, into ${cache}`);
  mkdirSync(dirname(cache), { recursive: true });
  const attempt = `${cache}-${crypto.randomUUID().slice(0, 8)}`;
  const args = ["create", "--yes", "--quiet", "--prefix", attempt, "-c", "conda-forge"];
  const { status } = spawnSync("micromamba", [...args, "nodejs=24"], { stdio: ["ignore", 2, 2] });
  if (status === 0 && link(attempt)) return;
  rmSync(attempt, { recursive: true, force: true });
  if (!existsSync(cachedNode)) {
    throw new Error("micromamba could not install Node 24. Install it yourself and try again.");
  }
}

/** False when another install got there first. */
function link(attempt) {
  if (existsSync(cachedNode)) return false;
  rmSync(cache, { recursive: true, force: true });
  try {
    symlinkSync(attempt, cache);
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  }
}
