// For tests that install other people's programs, and run them.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { spawnProgram } from "./cli.ts";

export const INSTALL_MS = 900_000;

export async function succeed(program, args, options) {
  const { code, stdout, stderr } = await spawnProgram(program, args, options).finished;
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
}

/** The installed folder gets a copy of its manifest last, so a broken install is made again. */
export async function installUnlessCurrent(manifest, folder, install) {
  const [wanted, stamp] = [readFileSync(manifest, "utf8"), join(folder, ".installed")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  await install();
  writeFileSync(stamp, wanted);
}

/** An `env` with none of the machine's variables, where a key or a proxy could send data elsewhere. */
export function onlyThese(variables) {
  const unset = Object.keys(process.env).map((name) => [name, undefined]);
  return { ...Object.fromEntries(unset), ...variables };
}
