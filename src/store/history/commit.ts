import { and, eq, inArray, type SQLWrapper } from "drizzle-orm";
import type { Exchange } from "../../models/routing.ts";
import type { Content } from "../../subject/content.ts";
import { bucket, db, listed } from "../connection.ts";
import { transactKeepingPayloads, type Writer, wakeScheduler } from "../erasure/keep-payloads.ts";
import { withRetries } from "../retry.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations } from "../tables/evaluations.ts";
import { recallByIds } from "./archive/recall.ts";
import { hasArchive } from "./archive/segments.ts";
import { callsKey, putCalls } from "./calls.ts";
import { transactOnce, writeEvaluations } from "./evaluations.ts";
import { unindexed } from "./row.ts";

/** A finished evaluation that is yet to be committed. */
export interface Judged {
  row: EvaluationRow;
  exchanges: Exchange[];
  /** The Failed evaluation that it supersedes. */
  replaces?: string;
  /** What was judged, in case an erasure takes the same content from R2 before the commit. */
  content?: Content;
}

export interface CommitOptions {
  /** The R2 key for the raw calls. Default: one named after the first evaluation. */
  key?: string;
  /** Statements for the same transaction, after the rows. They too may be run twice. */
  alongside?: SQLWrapper[];
}

/**
 * The one way that a verdict is stored: raw calls to R2, then one D1 batch. Payloads must be in
 * R2 already. It can be repeated, and a row that was finished meanwhile stays as it is.
 */
export async function commit(
  store: Writer,
  group: Judged[],
  { key = callsKey(group[0]?.row.id ?? ""), alongside = [] }: CommitOptions = {},
): Promise<EvaluationRow[]> {
  const places = await putCalls(
    store,
    key,
    group.map(({ exchanges }) => exchanges),
  );
  const rows = group.map(({ row }, index) => ({ ...row, ...places[index] }));
  const replaced = group.flatMap(({ replaces }) => replaces ?? []);
  await recallByIds(store, replaced);
  const statements = [...supersede(store, replaced), ...writeEvaluations(rows), ...alongside];
  const uses = group.map(({ row, content }) => ({ digest: row.subjectDigest, content }));
  await transactKeepingPayloads(
    store,
    statements,
    uses,
    rows.map(({ id }) => id),
  );
  // A superseded failure may be archived, and its segment is then to be rewritten.
  if (replaced.length > 0 && (await hasArchive(store))) await wakeScheduler(store);
  return rows;
}

function supersede(store: Store, ids: string[]): SQLWrapper[] {
  if (ids.length === 0) return [];
  const replaced = inArray(evaluations.id, listed(ids));
  const failed = eq(unindexed(evaluations.status), "Failed");
  return [db(store).update(evaluations).set({ status: "Superseded" }).where(and(replaced, failed))];
}

/** Lists an evaluation that a coordinator has accepted, unless its verdict got there first. */
export async function storePending(store: Store, row: EvaluationRow): Promise<void> {
  await withRetries(() => transactOnce(store, [row.id], writeEvaluations([row])));
}

/** After a commit that was cut off: deletes its object of raw calls unless its rows were stored. */
export async function removeCallsIfUncommitted(
  store: Store,
  key: string,
  evaluationIds: string[],
): Promise<void> {
  await recallByIds(store, evaluationIds);
  const namesKey = and(
    inArray(evaluations.id, listed(evaluationIds)),
    eq(evaluations.callsKey, key),
  );
  if ((await db(store).$count(evaluations, namesKey)) === 0) await bucket(store).delete(key);
}
