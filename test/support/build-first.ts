import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "../../bin/checkout.js";
import { setUp } from "../../scripts/set-up.ts";
import { migrate } from "../../src/cli/local/migrate.ts";

/** Does once what every test that starts a process would repeat, and gives their folders one parent. */
export default async function () {
  // Two projects start from here.
  if (process.env.TEST_SCRATCH) return;
  await setUp();
  const scratch = mkdtempSync(join(tmpdir(), "assay-test-"));
  const migrated = join(scratch, "migrated");
  await migrateApart(migrated);
  Object.assign(process.env, {
    TEST_SCRATCH: scratch,
    TEST_MIGRATED: migrated,
    NODE_COMPILE_CACHE: join(scratch, "compile-cache"),
    ...startFromSnapshot(scratch),
  });
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}

/** `migrate` sets workerd's flags in the environment, where other projects would inherit them. */
async function migrateApart(folder: string) {
  const flags = process.env.MINIFLARE_WORKERD_V8_FLAGS;
  const manifest = JSON.parse(readFileSync(join(root, "dist/manifest.json"), "utf8"));
  await migrate(folder, manifest, console.error);
  if (flags === undefined) delete process.env.MINIFLARE_WORKERD_V8_FLAGS;
}

/**
 * conda-forge's Node compiles its own library at every start, which is a third of a command's time.
 * The snapshot of an empty program gives it what other builds have built in.
 */
function startFromSnapshot(scratch: string) {
  if (process.features.cached_builtins) return {};
  const [program, snapshot] = ["empty.cjs", "node.snapshot"].map((name) => join(scratch, name));
  writeFileSync(program, "");
  const build = [`--snapshot-blob=${snapshot}`, "--build-snapshot", program];
  if (spawnSync(process.execPath, build).status !== 0) return {};
  return { TEST_NODE_SNAPSHOT: snapshot };
}
