import { copyFileSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { checkout, scratchFolder } from "../cli.ts";

/** A copy of the built package whose Worker and Durable Objects get faulty bindings. */
export async function buildFaultyServer() {
  const manifest = readFileSync(join(checkout, "dist/manifest.json"), "utf8");
  const folder = scratchFolder({
    "dist/manifest.json": manifest,
    "package.json": readFileSync(join(checkout, "package.json")),
  });
  const objects = Object.values(JSON.parse(manifest).worker.durableObjects).map(
    ({ className }) => `export const ${className} = faultyObject(built.${className});`,
  );
  const contents = `
    import * as built from "./dist/worker.js";
    import { faultyObject, faultyWorker } from "./test/support/faults/bindings.ts";
    export * from "./dist/worker.js";
    export default faultyWorker(built.default);
    ${objects.join("\n")}`;
  await build({
    stdin: { contents, resolveDir: checkout },
    outfile: join(folder, "dist/worker.js"),
    external: ["cloudflare:*", "node:*"],
    ...{ bundle: true, format: "esm", logLevel: "error" },
  });
  const bin = join(folder, "dist/cli.js");
  copyFileSync(join(checkout, "dist/cli.js"), bin);
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"), "junction");
  return bin;
}
