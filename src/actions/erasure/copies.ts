import { type SQL, sql } from "drizzle-orm";
import { newId } from "../../core/ids.ts";
import { db } from "../../store/connection.ts";
import {
  copiedEvaluations,
  copiedTests,
  countShared,
  followersOf,
  type Original,
} from "../../store/erasure/copies.ts";
import { openErasure } from "../../store/erasure/erasures.ts";
import type { Store } from "../../store/store.ts";
import { TEST_SUBJECT_TYPE } from "../../store/subjects.ts";
import { eraseEvaluations } from "./evaluations.ts";

// The last steps of a subject's erasure: the copies that Assay made of it under other names.

const EVALUATIONS_PER_STEP = 500;
const TESTS_PER_STEP = 20;

/** No statement means that none is left. */
export async function eraseCopies(store: Store, original: Original): Promise<SQL[]> {
  const { erasureId } = original;
  const copies = await db(store).all<{ id: string }>(sql`SELECT id FROM evaluations
    WHERE id IN (${copiedEvaluations(original)}) AND erased_at IS NULL LIMIT ${EVALUATIONS_PER_STEP}`);
  const ids = copies.map(({ id }) => id);
  if (ids.length > 0) return eraseEvaluations(store, erasureId, ids, true);

  // A test has runs and copies of its own, so it takes a whole erasure.
  const tests = await db(store).all<{ name: string }>(
    sql`${copiedTests(original)} LIMIT ${TESTS_PER_STEP}`,
  );
  return tests.map(({ name }) =>
    openErasure(newId(), {
      kind: "subject",
      subjectType: TEST_SUBJECT_TYPE,
      subjectId: name,
      follows: erasureId,
    }),
  );
}

/** What an erasure says of other names. Undefined while a test's erasure is still running. */
export async function tallyCopies(
  store: Store,
  original: Original,
): Promise<{ tests: number; shared: number } | undefined> {
  const { running, ...tally } = await db(store).get<{
    running: number;
    tests: number;
    shared: number;
  }>(sql`
    SELECT count(*) AS tests, count(*) FILTER (WHERE finished_at IS NULL) AS running,
      (${countShared(original)}) AS shared ${followersOf(original)}`);
  return running > 0 ? undefined : tally;
}
