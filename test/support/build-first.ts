import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setUp } from "../../scripts/set-up.ts";

/** Builds dist/ once for the process tests, and gives their scratch folders one parent. */
export default async function () {
  await setUp();
  const scratch = mkdtempSync(join(tmpdir(), "assay-test-"));
  process.env.TEST_SCRATCH = scratch;
  return () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}
