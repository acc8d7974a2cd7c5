import type { Test } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { getPayload } from "../../store/payloads.ts";
import { requireTest, testSummary } from "../../store/suites.ts";
import { subjectFrom } from "../../subject/case.ts";

/** Without its input and output, if those have been erased. */
export async function getTest(ctx: Context, name: string): Promise<Test> {
  const test = await requireTest(ctx, name);
  const content = test.digest === null ? undefined : await getPayload(ctx, test.digest);
  return { ...testSummary(test), ...subjectFrom(content ?? {}) };
}
