import { and, eq, gt } from "drizzle-orm";
import type { Page } from "../../api/common.ts";
import type { TestQuery, TestSummary } from "../../api/tests.ts";
import type { Context } from "../../engine/context.ts";
import { nameCursor, nameIn, toPage } from "../../store/paging.ts";
import { allSuites, lineageOf, readTests, testSummary } from "../../store/suites.ts";
import { tests } from "../../store/tables/suites.ts";

export async function listTests(ctx: Context, query: TestQuery): Promise<Page<TestSummary>> {
  const { suite, limit, cursor } = query;
  if (suite) lineageOf(await allSuites(ctx), suite);
  const where = and(
    suite ? eq(tests.suite, suite) : undefined,
    gt(tests.name, nameIn("tests", cursor)),
  );
  return toPage(
    await readTests(ctx, where, limit + 1),
    limit,
    ({ name }) => nameCursor("tests", name),
    testSummary,
  );
}
