import { and, eq, inArray, type SQLWrapper } from "drizzle-orm";
import { db } from "../store/connection.ts";
import { transactKeepingPayloads } from "../store/erasure/keep-payloads.ts";
import { callsKey, putCalls } from "../store/history/calls.ts";
import { unindexed, writeEvaluations } from "../store/history/evaluations.ts";
import { listed } from "../store/lists.ts";
import { type EvaluationRow, evaluations } from "../store/tables/evaluations.ts";
import type { Context } from "./context.ts";
import type { Judged } from "./judge.ts";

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
  ctx: Context,
  group: Judged[],
  { key = callsKey(group[0]?.row.id ?? ""), alongside = [] }: CommitOptions = {},
): Promise<EvaluationRow[]> {
  const places = await putCalls(
    ctx,
    key,
    group.map(({ exchanges }) => exchanges),
  );
  const rows = group.map(({ row }, index) => ({ ...row, ...places[index] }));
  const replaced = group.flatMap(({ replaces }) => replaces ?? []);
  const statements = [...supersede(ctx, replaced), ...writeEvaluations(rows), ...alongside];
  const uses = group.map(({ row, content }) => ({ digest: row.subjectDigest, content }));
  await transactKeepingPayloads(ctx, statements, uses);
  return rows;
}

function supersede(ctx: Context, ids: string[]): SQLWrapper[] {
  if (ids.length === 0) return [];
  const replaced = inArray(evaluations.id, listed(ids));
  const failed = eq(unindexed(evaluations.status), "Failed");
  return [db(ctx).update(evaluations).set({ status: "Superseded" }).where(and(replaced, failed))];
}
