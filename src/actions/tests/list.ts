import { and, eq, gt } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { TestQuery, TestSummary } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { toPage } from "../../store/paging.ts";
import { allSuites, lineageOf, readTests, testSummary } from "../../store/suites.ts";
import { tests } from "../../store/tables/suites.ts";

export async function listTests(ctx: Context, query: TestQuery): Promise<Page<TestSummary>> {
  const { suite, limit, cursor } = query;
  if (suite) lineageOf(await allSuites(ctx), suite);
  const where = and(
    suite ? eq(tests.suite, suite) : undefined,
    cursor ? gt(tests.name, cursor) : undefined,
  );
  return toPage(await readTests(ctx, where, limit + 1), limit, ({ name }) => name, testSummary);
}
