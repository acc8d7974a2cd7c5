import { and, eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { Suite, TestSummary } from "../api/tests.ts";
import { notFound } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import { db } from "./connection.ts";
import { listed } from "./lists.ts";
import type { Store } from "./store.ts";
import { TEST_SUBJECT_TYPE } from "./subjects.ts";
import { subjects } from "./tables/evaluations.ts";
import { suites, type TestRow, tests } from "./tables/suites.ts";

/** `digest` is null once the content has been erased. */
export type StoredTest = TestRow & { digest: string | null };

export function suiteView({ definition, ...row }: typeof suites.$inferSelect): Suite {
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

export function readTests(
  store: Store,
  where: SQL | undefined,
  limit: number,
): Promise<StoredTest[]> {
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
