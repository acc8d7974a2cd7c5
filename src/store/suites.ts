import { and, eq, getTableColumns, inArray, type SQL } from "drizzle-orm";
import type { Page, PageQuery } from "../api/common.ts";
import type { Suite, TestQuery, TestSummary } from "../api/tests.ts";
import { notFound } from "../core/errors.ts";
import { now } from "../core/ids.ts";
import { didYouMean } from "../core/shapes.ts";
import { writeAudited } from "./audit.ts";
import { db, listed, upsert } from "./connection.ts";
import { mapPage, matching, pageByName } from "./paging.ts";
import type { Store, StoreWithCaller } from "./store.ts";
import { TEST_SUBJECT_TYPE } from "./subjects.ts";
import { suites, tests } from "./tables/batches.ts";
import { subjects } from "./tables/evaluations.ts";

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
  await writeAudited(store, upsert(store, suites, suites.name, row), "suite.save", row.name);
  return suiteView(row);
}

export async function dropSuite(store: StoreWithCaller, name: string): Promise<void> {
  const drop = db(store).delete(suites).where(eq(suites.name, name));
  await writeAudited(store, drop, "suite.delete", name);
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
  return readTests(store, inArray(tests.suite, listed(names)), limit);
}

export async function digestsOfTests(
  store: Store,
  names: string[],
): Promise<Map<string, string | null>> {
  const found = await readTests(store, inArray(tests.name, listed(names)), names.length);
  return new Map(found.map(({ name, digest }) => [name, digest]));
}

export async function findTest(store: Store, name: string): Promise<StoredTest | undefined> {
  return (await readTests(store, eq(tests.name, name), 1))[0];
}

export async function requireTest(store: Store, name: string): Promise<StoredTest> {
  const test = await findTest(store, name);
  if (test) return test;
  const hint = "`assay test list` shows what is stored. For a case in a file, add --suite FILE.";
  throw notFound("test", name.slice(0, 200), hint);
}

export async function testPage(store: Store, query: TestQuery): Promise<Page<TestSummary>> {
  const inSuite = matching(tests.suite, query.suite);
  return mapPage(await pageByName(store, tests, "name", query, inSuite), testSummary);
}

export async function putTest(store: StoreWithCaller, row: TestRow): Promise<void> {
  await writeAudited(store, upsert(store, tests, tests.name, row), "test.save", row.name);
}

/** Gives a test a rubric in place of the inline criteria that it was made of. */
export async function linkPromotedRubric(
  store: StoreWithCaller,
  test: TestRow,
  rubric: string,
): Promise<TestSummary> {
  const oracles = test.definition.oracles?.map((one) =>
    one.type === "llm-judge" ? { ...one, config: { ...one.config, criteria: [] } } : one,
  );
  const change = { definition: { ...test.definition, rubric, oracles }, updatedAt: now() };
  const link = db(store).update(tests).set(change).where(eq(tests.name, test.name));
  await writeAudited(store, link, "test.promote", test.name, { rubric });
  return testSummary({ ...test, ...change });
}

export async function dropTest(store: StoreWithCaller, name: string): Promise<void> {
  const drop = db(store).delete(tests).where(eq(tests.name, name));
  await writeAudited(store, drop, "test.delete", name);
}
