import { resolve } from "node:path";

/** A file of the installed package. The command line runs as dist/cli.js. */
export function packageFile(path: string): string {
  return resolve(import.meta.dirname, "..", path);
}

/** `.assay` and `.dev.vars` are in the working folder, or in ASSAY_HOME where that is set. */
export function homeFile(name: string): string {
  return resolve(process.env.ASSAY_HOME ?? ".", name);
}
