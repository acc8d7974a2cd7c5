import { eq } from "drizzle-orm";
import type { TestSummary } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { audited } from "../../store/audit.ts";
import { requireTest, testSummary } from "../../store/suites.ts";
import { tests } from "../../store/tables/suites.ts";

/** Its runs stay, and so does its subject record, which their verdicts may share content with. */
export async function deleteTest(ctx: Context, name: string): Promise<TestSummary> {
  const test = await requireTest(ctx, name);
  await ctx.transact([
    ctx.db.delete(tests).where(eq(tests.name, name)),
    audited(ctx, "test.delete", name, {}, { onlyIfChanged: true }),
  ]);
  return testSummary(test);
}
