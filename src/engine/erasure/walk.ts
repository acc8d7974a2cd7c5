import { eq, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { now } from "../../core/ids.ts";
import { objectKeys } from "../../store/comparisons.ts";
import { counting } from "../../store/erasure/erasures.ts";
import { type Reach, reachOf } from "../../store/erasure/reach.ts";
import {
  discardCalls,
  discardPayloads,
  eraseEvaluations,
  eraseRecords,
  removeEvaluations,
} from "../../store/erasure/statements.ts";
import { listed } from "../../store/lists.ts";
import { withRetries } from "../../store/retry.ts";
import { type ErasureRow, erasures } from "../../store/tables/erasures.ts";
import { agentRun } from "../../subject/providers/agent-run.ts";
import type { Context } from "../context.ts";
import { DEFAULT_SUBJECT_TYPE } from "../subjects.ts";

const CHANGED_PER_STEP = 500;
const SEEN_PER_STEP = 5000;
/** The cursor of a walk that has seen every evaluation. It sorts after every id. */
const END = "~";
const JOB_POLL_MS = 1000;
/** Longer than a request can wait on a model, so that one in flight at the erasure has ended. */
const SECOND_LOOK_MS = 30 * 60_000;

type Change = Partial<ErasureRow>;

/** Takes an erasure one step on. A step is one transaction, which also records how far it got. */
export async function advance(ctx: Context, erasure: ErasureRow): Promise<void> {
  const [change, ...statements] = await stepOf(ctx, erasure, reachOf(erasure));
  const update = ctx.db.update(erasures).set({ dueAt: 0, ...change });
  await ctx.transact([...statements, update.where(eq(erasures.id, erasure.id))]);
}

type Step = [Change, ...SQLWrapper[]];

async function stepOf(ctx: Context, erasure: ErasureRow, reach: Reach): Promise<Step> {
  if (erasure.cursor === null) return stopJobs(ctx, erasure);
  if (erasure.cursor !== END) return walkEvaluations(ctx, erasure, reach);
  return (
    (reach.records && (await takeRecords(ctx, erasure, reach.records))) ??
    (reach.comparisons && (await takeComparisons(ctx, erasure, reach.comparisons))) ?? [
      endOfWalk(erasure),
    ]
  );
}

async function stopJobs(ctx: Context, { scope, createdAt }: ErasureRow): Promise<Step> {
  if (scope.kind !== "subject") return [{ cursor: "" }];
  const sources = await ctx.db.all<{ id: string }>(sql`SELECT id FROM sources
    WHERE coalesce(config ->> 'subjectType', ${DEFAULT_SUBJECT_TYPE}) = ${scope.subjectType}`);
  for (const { id } of sources) await ctx.traffic.inbox(id).forget(scope.subjectId, createdAt);
  const { digests, running } = await ctx.jobs.forget({ ...scope, until: createdAt });
  const { subjectType, subjectId } = scope;
  const theirs = sql`SELECT value FROM json_each(${JSON.stringify(digests)})`;
  return [
    { cursor: "", unsettled: running },
    discardPayloads(theirs, true),
    // Or else the daily catch-up would go looking for it.
    sql`DELETE FROM agent_runs
      WHERE ${subjectType} = ${agentRun.type} AND id = ${subjectId} AND stored_at <= ${createdAt}`,
  ];
}

async function walkEvaluations(ctx: Context, erasure: ErasureRow, reach: Reach): Promise<Step> {
  const seen = await ctx.db.all<{ id: string; erased: number; removed: number }>(sql`
    SELECT e.id, ${reach.erased} AS erased, ${reach.removed} AS removed FROM evaluations AS e
    WHERE ${reach.walked} AND e.id > ${erasure.cursor} ORDER BY e.id LIMIT ${SEEN_PER_STEP}`);
  const hits = seen.filter(({ erased, removed }) => erased || removed).slice(0, CHANGED_PER_STEP);
  const last = hits[CHANGED_PER_STEP - 1] ?? seen[SEEN_PER_STEP - 1];
  const change = { cursor: last?.id ?? END };
  const erased = hits.flatMap((hit) => (hit.erased ? hit.id : []));
  const removed = hits.flatMap((hit) => (hit.removed ? hit.id : []));
  const { id, scope } = erasure;
  if (scope.kind === "example") return [change, ...discardCalls(erased)];
  const erasing = eraseEvaluations(id, erased, scope.kind === "subject");
  return [change, ...erasing, ...removeEvaluations(id, removed)];
}

async function takeRecords(
  { db }: Context,
  { id, scope }: ErasureRow,
  which: SQL,
): Promise<Step | undefined> {
  const left = await db.all(sql`SELECT 1 FROM subjects WHERE ${which}
    UNION ALL SELECT 1 FROM former_subjects WHERE ${which} LIMIT 1`);
  if (left.length === 0) return undefined;
  const options = { limit: CHANGED_PER_STEP, onRequest: scope.kind === "subject" };
  return [{}, ...eraseRecords(id, which, options)];
}

async function takeComparisons(
  { db, bucket }: Context,
  erasure: ErasureRow,
  which: SQL,
): Promise<Step | undefined> {
  const rows = await db.all<{ id: string }>(
    sql`SELECT id FROM comparisons WHERE ${which} LIMIT ${CHANGED_PER_STEP}`,
  );
  if (rows.length === 0) return undefined;
  const ids = rows.map(({ id }) => id);
  await withRetries(() => bucket.delete(ids.flatMap((id) => Object.values(objectKeys(id)))));
  return [
    {},
    sql`DELETE FROM comparison_keys WHERE comparison_id IN ${listed(ids)}`,
    sql`DELETE FROM comparisons WHERE id IN ${listed(ids)}`,
    counting(erasure.id, "comparisons"),
  ];
}

function endOfWalk({ scope, unsettled, finishedAt }: ErasureRow): Change {
  if (unsettled) return { cursor: null, dueAt: Date.now() + JOB_POLL_MS };
  if (finishedAt) return { dueAt: null };
  const dueAt = scope.kind === "retention" ? null : Date.now() + SECOND_LOOK_MS;
  return { cursor: null, dueAt, finishedAt: now() };
}
