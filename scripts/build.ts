import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type BuildOptions, build as esbuild } from "esbuild";
import { modifiedAt, root } from "../bin/checkout.js";
import type { Manifest } from "../src/cli/local/manifest.ts";

const MANIFEST = "dist/manifest.json";
const RECIPE = ["package-lock.json", "scripts/build.ts"];

interface Built {
  inputs: string[];
  outputs: Record<string, string>;
}

const targets: Record<string, () => Promise<Built>> = {
  async manifest() {
    const { describeWorker } = await import("./manifest.ts");
    const { manifest, inputs } = describeWorker();
    return { inputs, outputs: { [MANIFEST]: JSON.stringify(manifest) } };
  },
  worker: () =>
    bundle({ ...workerBundling(), entryPoints: { worker: readManifest().main }, minify: true }),
  // One file, in which a module is evaluated only when a command imports it.
  cli: () =>
    bundle({
      entryPoints: { cli: "src/cli/main.ts" },
      platform: "node",
      external: ["miniflare"],
      // Its default entry is UMD, which cannot be bundled.
      alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
      minifyWhitespace: true,
      banner: {
        js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
      },
    }),
  async client() {
    const { clientModules, smallDefineRubric } = await import("./client-package.ts");
    const modules = await bundle(await clientModules());
    const small = await bundle(smallDefineRubric);
    return {
      inputs: ["scripts/client-package.ts", ...modules.inputs, ...small.inputs],
      outputs: { ...modules.outputs, ...small.outputs },
    };
  },
};

/** Builds one part of dist/, and notes the state of every file involved for `staleTargets`. */
export async function build(target: string): Promise<void> {
  const make = targets[target];
  if (!make) throw new Error(`There is no build target "${target}".`);
  const started = Date.now();
  const { inputs, outputs } = await make();
  const finished = Date.now();
  const editedMeanwhile = (path: string): boolean => {
    const time = modifiedAt(path) ?? 0;
    return time > started + 1 && time <= finished;
  };
  if (inputs.some(editedMeanwhile)) return build(target);
  for (const [path, text] of Object.entries(outputs)) replaceFile(path, text);
  const files = [...RECIPE, ...inputs, ...Object.keys(outputs)];
  const stamp = Object.fromEntries(files.map((path) => [path, modifiedAt(path)]));
  replaceFile(`dist/.stamps/${target}.json`, JSON.stringify(stamp));
}

/** These options follow Wrangler's, so that what is tested and served locally is what is deployed. */
export function workerBundling(): BuildOptions {
  return {
    ...anyBundling(),
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    define: {
      "process.env.NODE_ENV": '"production"',
      "navigator.userAgent": '"Cloudflare-Workers"',
    },
    keepNames: true,
  };
}

function anyBundling(): BuildOptions {
  const { textGlobs } = readManifest();
  return {
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    target: "es2024",
    loader: Object.fromEntries(textGlobs.map((glob) => [glob.replace(/^.*\*/, ""), "text"])),
    logLevel: "silent",
  };
}

async function bundle(options: BuildOptions): Promise<Built> {
  const { metafile, outputFiles } = await esbuild({
    ...anyBundling(),
    ...options,
    outdir: "dist",
    metafile: true,
    write: false,
  });
  const sources = Object.keys(metafile.inputs).filter((path) => !path.includes("node_modules"));
  return {
    inputs: [MANIFEST, "tsconfig.json", "tsconfig.base.json", ...sources],
    outputs: Object.fromEntries(outputFiles.map((file) => [relative(root, file.path), file.text])),
  };
}

function readManifest(): Manifest {
  return JSON.parse(readFileSync(join(root, MANIFEST), "utf8"));
}

/** By rename, so that a process starting meanwhile never reads half a file. */
function replaceFile(path: string, text: string): void {
  const file = join(root, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}
