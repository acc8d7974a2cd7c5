import { eq, type SQL, sql } from "drizzle-orm";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { objectKeys } from "../../store/comparisons.ts";
import { bucket, db, transact } from "../../store/connection.ts";
import { counting } from "../../store/erasure/erasures.ts";
import { type Reach, reachOf } from "../../store/erasure/reach.ts";
import { discardCalls, eraseRecords, removeEvaluations } from "../../store/erasure/statements.ts";
import { listed } from "../../store/lists.ts";
import { withRetries } from "../../store/retry.ts";
import { type ErasureRow, erasures } from "../../store/tables/erasures.ts";
import { eraseCopies, tallyCopies } from "./copies.ts";
import { eraseEvaluations } from "./evaluations.ts";
import { eraseBatches, eraseRuns } from "./groups.ts";
import { dropOldTraffic, type Step, stopWorkOnSubject } from "./stop-work.ts";
import { eraseStrays, eraseUnclaimed } from "./strays.ts";

const CHANGED_PER_STEP = 500;
const SEEN_PER_STEP = 5000;
/**
 * The cursor of a walk that has seen every evaluation. It sorts after every id. While R2 is being
 * searched, the last key seen follows it, and after that comes `SEARCHED`.
 */
const END = "~";
const SEARCHED = "~~";
const JOB_POLL_MS = 1000;
/** Finds what a request in flight left with a coordinator or in R2, should it never commit. */
const SECOND_LOOK_MS = 30 * 60_000;

/** They reached less far, and are known by having no `covers_until`. */
const REPEAT_EARLIER_RELEASES = sql`UPDATE erasures SET reopened = 1
  WHERE subject_id IS NOT NULL AND covers_until IS NULL`;

/** Takes an erasure one step on. A step is one transaction, which also records how far it got. */
export async function advance(ctx: Context, erasure: ErasureRow): Promise<void> {
  const [change, ...statements] = await stepOf(ctx, erasure, reachOf(erasure));
  const update = db(ctx)
    .update(erasures)
    .set({ dueAt: 0, ...change })
    .where(eq(erasures.id, erasure.id));
  await transact(ctx, [...statements, update]);
}

async function stepOf(ctx: Context, erasure: ErasureRow, reach: Reach): Promise<Step> {
  const { cursor, scope } = erasure;
  if (cursor === null) {
    if (scope.kind === "subject") return stopWorkOnSubject(ctx, erasure, scope);
    if (scope.kind === "retention") return dropOldTraffic(ctx, scope.eraseBefore);
    return scope.kind === "leftovers"
      ? [{ cursor: "" }, REPEAT_EARLIER_RELEASES]
      : [{ cursor: "" }];
  }
  if (cursor < END) return walkEvaluations(ctx, erasure, reach);
  const rest = cursor === END ? await takeTheRest(ctx, erasure, reach) : [];
  if (rest.length > 0) return [{}, ...rest];
  if (reach.original) {
    const tally = await tallyCopies(ctx, reach.original);
    return [tally ? { ...tally, ...endOfWalk(erasure) } : { dueAt: Date.now() + JOB_POLL_MS }];
  }
  if (!reach.strays || cursor === SEARCHED) return [endOfWalk(erasure)];
  const { next, statements } = await eraseStrays(ctx, reach.strays, cursor.slice(END.length));
  return [{ cursor: next === undefined ? SEARCHED : END + next }, ...statements];
}

async function walkEvaluations(ctx: Context, erasure: ErasureRow, reach: Reach): Promise<Step> {
  const seen = await db(ctx).all<{ id: string; erased: number; removed: number }>(sql`
    SELECT e.id, ${reach.erased} AS erased, ${reach.removed} AS removed FROM evaluations AS e
    WHERE ${reach.walked} AND e.id > ${erasure.cursor} ORDER BY e.id LIMIT ${SEEN_PER_STEP}`);
  const hits = seen.filter(({ erased, removed }) => erased || removed).slice(0, CHANGED_PER_STEP);
  const last = hits[CHANGED_PER_STEP - 1] ?? seen[SEEN_PER_STEP - 1];
  const change = { cursor: last?.id ?? END };
  const erased = hits.flatMap((hit) => (hit.erased ? hit.id : []));
  const removed = hits.flatMap((hit) => (hit.removed ? hit.id : []));
  const { id, scope } = erasure;
  if (scope.kind === "example") return [change, ...discardCalls(erased)];
  const erasing = await eraseEvaluations(ctx, id, erased, scope.kind === "subject");
  return [change, ...erasing, ...removeEvaluations(id, removed)];
}

/** The statements for the first kind of row, other than those walked, of which any is left. */
async function takeTheRest(ctx: Context, erasure: ErasureRow, reach: Reach): Promise<SQL[]> {
  const { id, scope } = erasure;
  const onRequest = scope.kind === "subject";
  const { records, unclaimed, agentRuns, original, comparisons, batches, runs } = reach;
  const kinds = [
    records && (() => takeRecords(ctx, id, records, onRequest)),
    unclaimed && (() => eraseUnclaimed(ctx, unclaimed, onRequest)),
    agentRuns && (() => takeAgentRuns(ctx, agentRuns)),
    original && (() => eraseCopies(ctx, original)),
    comparisons && (() => takeComparisons(ctx, id, comparisons)),
    batches && (() => eraseBatches(ctx, batches)),
    runs && (() => eraseRuns(ctx, runs)),
  ];
  for (const take of kinds) {
    const statements = (await take?.()) ?? [];
    if (statements.length > 0) return statements;
  }
  return [];
}

async function takeRecords(
  ctx: Context,
  erasureId: string,
  which: SQL,
  onRequest: boolean,
): Promise<SQL[]> {
  const left = await db(ctx).all(sql`SELECT 1 FROM subjects WHERE ${which}
    UNION ALL SELECT 1 FROM former_subjects WHERE ${which} LIMIT 1`);
  if (left.length === 0) return [];
  return eraseRecords(erasureId, which, { limit: CHANGED_PER_STEP, onRequest });
}

async function takeAgentRuns(ctx: Context, which: SQL): Promise<SQL[]> {
  const some = sql`SELECT seq FROM agent_runs WHERE ${which}`;
  if ((await db(ctx).all(sql`${some} LIMIT 1`)).length === 0) return [];
  return [sql`DELETE FROM agent_runs WHERE seq IN (${some} LIMIT ${SEEN_PER_STEP})`];
}

async function takeComparisons(ctx: Context, erasureId: string, which: SQL): Promise<SQL[]> {
  const rows = await db(ctx).all<{ id: string }>(
    sql`SELECT id FROM comparisons WHERE ${which} LIMIT ${CHANGED_PER_STEP}`,
  );
  if (rows.length === 0) return [];
  const ids = rows.map(({ id }) => id);
  await withRetries(() => bucket(ctx).delete(ids.flatMap((id) => Object.values(objectKeys(id)))));
  return [
    sql`DELETE FROM comparisons WHERE id IN ${listed(ids)}`,
    counting(erasureId, "comparisons"),
  ];
}

function endOfWalk({ scope, unsettled, finishedAt }: ErasureRow): Step[0] {
  if (unsettled) return { cursor: null, dueAt: Date.now() + JOB_POLL_MS };
  const finished = finishedAt ?? now();
  const secondLookAt = Date.parse(finished) + SECOND_LOOK_MS;
  const looksAgain = ["subject", "example"].includes(scope.kind) && secondLookAt > Date.now();
  return { cursor: null, dueAt: looksAgain ? secondLookAt : null, finishedAt: finished };
}
