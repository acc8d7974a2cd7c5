import { sql } from "drizzle-orm";
import type { Content } from "../../subject/content.ts";
import { audited } from "../audit.ts";
import { transactKeepingPayloads, type Writer } from "../erasure/keep-payloads.ts";
import { putNamedPayloads } from "../payloads.ts";
import type { StoreWithCaller } from "../store.ts";
import { TEST_SUBJECT_TYPE } from "../subjects.ts";
import type { TestRow } from "../suites.ts";

export interface CopiedTest {
  evaluationId: string;
  row: TestRow;
  digest: string;
  content: Content;
}

/**
 * Stores a test with its content, and its suite if that is new, in one transaction. It replaces no
 * test and no suite, so people who add at once lose nothing. Nor does it write anything once the
 * evaluation is erased, since that erasure may have looked for its copies already.
 */
export async function insertCopiedTest(
  store: Writer & StoreWithCaller,
  { evaluationId, row, digest, content }: CopiedTest,
): Promise<void> {
  const { name, suite, updatedAt, definition } = row;
  const isFree = sql`NOT EXISTS (SELECT 1 FROM tests WHERE name = ${name})
    AND NOT EXISTS (SELECT 1 FROM evaluations WHERE id = ${evaluationId} AND erased_at IS NOT NULL)`;
  const ifChanged = { onlyIfChanged: true };
  const ofSuite = (named: string) => [
    sql`INSERT INTO suites (name, parent, updated_at, definition)
      SELECT ${named}, NULL, ${updatedAt}, ${JSON.stringify({ name: named })} WHERE ${isFree}
      ON CONFLICT (name) DO NOTHING`,
    audited(store, "suite.save", named, {}, ifChanged),
  ];
  const statements = [
    ...(suite === null ? [] : ofSuite(suite)),
    sql`INSERT INTO subjects (type, id, digest, stored_at, stored_by)
      SELECT ${TEST_SUBJECT_TYPE}, ${name}, ${digest}, ${updatedAt}, ${store.caller.id} WHERE ${isFree}
      ON CONFLICT (type, id) DO UPDATE
      SET digest = excluded.digest, stored_at = excluded.stored_at, stored_by = excluded.stored_by`,
    sql`INSERT INTO tests (name, suite, has_output, updated_at, definition)
      SELECT ${name}, ${suite}, true, ${updatedAt}, ${JSON.stringify(definition)} WHERE ${isFree}`,
    audited(store, "test.save", name, { evaluationId }, ifChanged),
  ];
  await putNamedPayloads(store, [{ type: TEST_SUBJECT_TYPE, id: name, digest, content }]);
  await transactKeepingPayloads(store, statements, [{ digest, content }]);
  store.changed();
}
