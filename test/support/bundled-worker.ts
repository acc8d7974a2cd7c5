// Vitest would send the Worker to workerd as a thousand modules, one by one, for every test file.
// This Vite plugin sends one bundle, and answers each import from src/ with its part of that.
import { globSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "../../bin/checkout.js";
import { workerBundling } from "../../scripts/build.ts";

const NAME = "bundled-worker.mjs";
const INSTANCE = "\0worker-instance";
const SOURCES = join(root, "src/");

const isSource = (file: string) => file.startsWith(SOURCES) && /\.tsx?$/.test(file);

/** Has workerd load the bundle itself, with no transform by Vite. */
export const BUNDLE_RULE = { type: "ESModule", include: [`**/${NAME}`] };

/** The modules in src/ that the tests import, directly or through test/support. */
async function importedBy(tests: string) {
  const found = new Set([join(SOURCES, "index.ts")]);
  const stopAtSources = ({ path, resolveDir }) => {
    const file = join(resolveDir, path);
    if (isSource(file)) found.add(file);
    return { external: file.startsWith(SOURCES) || !file.endsWith(".ts") };
  };
  await build({
    stdin: {
      contents: globSync(tests, { cwd: root })
        .map((file) => `import ${JSON.stringify(`./${file}`)};`)
        .join(""),
      resolveDir: root,
    },
    bundle: true,
    format: "esm",
    packages: "external",
    write: false,
    logLevel: "silent",
    plugins: [
      { name: "sources", setup: (scan) => scan.onResolve({ filter: /^\./ }, stopAtSources) },
    ],
  });
  return [...found];
}

async function bundle(tests: string) {
  const modules = await importedBy(tests);
  const folder = mkdtempSync(join(tmpdir(), "assay-bundle-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const outfile = join(folder, NAME);
  const exports = modules.map((file, at) => `export * as m${at} from ${JSON.stringify(file)};`);
  await build({
    ...workerBundling(),
    stdin: { contents: exports.join("\n"), resolveDir: root },
    outfile,
    format: "cjs",
    // workerd runs a module once and for all. A function can be run afresh for each test file.
    banner: {
      js: "export function instantiate(module = {}, require = (name) => process.getBuiltinModule(name)) {",
    },
    footer: { js: "return module.exports; }" },
    sourcemap: "linked",
    sourcesContent: false,
  });
  return { modules, outfile };
}

export function bundledWorker(tests: string) {
  let built;
  return {
    name: "bundled-worker",
    resolveId: (id: string) => (id === "worker-instance" ? INSTANCE : undefined),
    async load(id: string) {
      if (id !== INSTANCE && !isSource(id)) return;
      built ??= bundle(tests);
      const { modules, outfile } = await built;
      if (id === INSTANCE) {
        return `import { instantiate } from ${JSON.stringify(outfile)};
          export default instantiate();`;
      }
      const at = modules.indexOf(id);
      if (at < 0) throw new Error(`${id} is not in the bundle. Import it by a literal path.`);
      // `export *` takes a path, never an object. This is what Vite turns it into.
      return `import parts from "worker-instance";
        __vite_ssr_exportAll__(parts.m${at});
        export default parts.m${at}.default;`;
    },
  };
}
