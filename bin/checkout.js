// What a checkout still needs before it can run. Asked on every command, so it only reads.
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** An installed package has no sources, and comes built. */
export const isCheckout = existsSync(join(root, "scripts", "set-up.ts"));

function readJson(path) {
  const file = join(root, path);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

export function needsInstall() {
  // A linked node_modules belongs to another checkout.
  const modules = lstatSync(join(root, "node_modules"), { throwIfNoEntry: false });
  if (modules?.isSymbolicLink()) return false;
  // npm writes this record last, so an interrupted install has none.
  const installed = readJson("node_modules/.package-lock.json")?.packages ?? {};
  return Object.entries(readJson("package-lock.json").packages).some(
    ([path, { version, optional }]) => path && !optional && installed[path]?.version !== version,
  );
}

export function modifiedAt(path) {
  return statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? null;
}

/** The parts of dist/ for which a file that they were built from has changed, in build order. */
export function staleTargets() {
  return ["manifest", "worker", "cli", "client"].filter((target) => {
    const files = readJson(`dist/.stamps/${target}.json`);
    return !files || Object.entries(files).some(([path, time]) => modifiedAt(path) !== time);
  });
}
