import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { Suite, TestQuery, TestSummary } from "../api/tests.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { didYouMean } from "../core/shapes.ts";
import { writeAudited } from "./audit.ts";
import { db } from "./connection.ts";
import { listed } from "./lists.ts";
import { mapPage, matching, pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { TEST_SUBJECT_TYPE } from "./subjects.ts";
import { subjects } from "./tables/evaluations.ts";
import { suites, tests } from "./tables/suites.ts";

type SuiteRow = typeof suites.$inferSelect;
export type TestRow = typeof tests.$inferSelect;

/** `digest` is null once the content has been erased. */
export type StoredTest = TestRow & { digest: string | null };

function suiteView({ definition, ...row }: SuiteRow): Suite {
  return { ...definition, ...row };
}

export function testSummary({ definition, suite, updatedAt }: TestRow): TestSummary {
  return { ...definition, suite, updatedAt };
}

export async function allSuites(store: Store): Promise<Map<string, Suite>> {
  return new Map((await db(store).select().from(suites)).map((row) => [row.name, suiteView(row)]));
}

/** The suite, then its ancestors. */
export function lineageOf(all: Map<string, Suite>, name: string): [Suite, ...Suite[]] {
  const suite = all.get(name);
  if (!suite) {
    const near = didYouMean(name, [...all.keys()]).trim();
    const hint = near || "`assay test list` shows what is stored. A file's name ends in .yaml.";
    throw notFound("suite", name.slice(0, 200), hint);
  }
  // A set visits what is added to it, and ends a loop that two saves at once could have made.
  const lineage = new Set([suite]);
  for (const { parent } of lineage) lineage.add(all.get(parent ?? "") ?? suite);
  return [suite, ...[...lineage].slice(1)];
}

export async function suitePage(store: Store, query: PageQuery): Promise<Page<Suite>> {
  return mapPage(await pageByName(store, suites, "name", query), suiteView);
}

export async function putSuite(store: StoreWithCaller, row: SuiteRow): Promise<Suite> {
  const put = db(store)
    .insert(suites)
    .values(row)
    .onConflictDoUpdate({ target: suites.name, set: row });
  await writeAudited(store, put, "suite.save", row.name);
  return suiteView(row);
}

export async function dropSuite(store: StoreWithCaller, name: string): Promise<void> {
  await writeAudited(
    store,
    db(store).delete(suites).where(eq(suites.name, name)),
    "suite.delete",
    name,
  );
}

function readTests(store: Store, where: SQL | undefined, limit: number): Promise<StoredTest[]> {
  return db(store)
    .select({ ...getTableColumns(tests), digest: subjects.digest })
    .from(tests)
    .leftJoin(subjects, and(eq(subjects.type, TEST_SUBJECT_TYPE), eq(subjects.id, tests.name)))
    .where(where)
    .orderBy(tests.name)
    .limit(limit);
}

export function testsIn(store: Store, names: string[], limit: number): Promise<StoredTest[]> {
  const inSuites = sql`${tests.suite} IN ${listed(names)}`;
  return readTests(store, inSuites, limit);
}

export async function requireTest(store: Store, name: string): Promise<StoredTest> {
  const [test] = await readTests(store, eq(tests.name, name), 1);
  if (test) return test;
  const hint = "`assay test list` shows what is stored. For a case in a file, add --suite FILE.";
  throw notFound("test", name.slice(0, 200), hint);
}

export async function testPage(store: Store, query: TestQuery): Promise<Page<TestSummary>> {
  return mapPage(
    await pageByName(store, tests, "name", query, matching(tests.suite, query.suite)),
    testSummary,
  );
}

export async function putTest(store: StoreWithCaller, row: TestRow): Promise<void> {
  const put = db(store)
    .insert(tests)
    .values(row)
    .onConflictDoUpdate({ target: tests.name, set: row });
  await writeAudited(store, put, "test.save", row.name);
}

/** Gives a test the rubric that was made of its inline criteria. */
export async function linkPromotedRubric(
  store: StoreWithCaller,
  test: TestRow,
  rubric: string,
): Promise<TestSummary> {
  const change = { definition: { ...test.definition, rubric }, updatedAt: now() };
  const link = db(store).update(tests).set(change).where(eq(tests.name, test.name));
  await writeAudited(store, link, "test.promote", test.name, { rubric });
  return testSummary({ ...test, ...change });
}

export async function dropTest(store: StoreWithCaller, name: string): Promise<void> {
  await writeAudited(
    store,
    db(store).delete(tests).where(eq(tests.name, name)),
    "test.delete",
    name,
  );
}
