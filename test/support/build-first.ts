import { mkdtempSync, readFileSync, rmSync } from "node:fs";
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
