import { eq, type SQL, sql } from "drizzle-orm";
import { now } from "../../../core/ids.ts";
import { objectKeys } from "../../comparisons.ts";
import { bucket, db, listed, readColumn, transact } from "../../connection.ts";
import { counting } from "../../erasure/erasures.ts";
import {
  dropOldTraffic,
  type Erasing,
  type Step,
  stopWorkOnSubject,
} from "../../erasure/holders.ts";
import { eraseStrays, eraseUnclaimed } from "../../erasure/strays.ts";
import { withRetries } from "../../retry.ts";
import { type ErasureRow, erasures } from "../../tables/erasures.ts";
import { moveSome } from "../archive/move.ts";
import { hasArchive } from "../archive/segments.ts";
import { recallForLive } from "../statistics/rollup.ts";
import { recallReached, recallSubject } from "./archived.ts";
import { eraseCopies, tallyCopies } from "./copies.ts";
import { eraseBatches, eraseRuns } from "./groups.ts";
import { type Reach, reachOf } from "./reach.ts";
import { discardCalls, eraseEvaluations, eraseRecords, removeEvaluations } from "./statements.ts";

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

/** Repeats the erasures that 0.1.0 made, which reached less far. They have no `covers_until`. */
const REPEAT_EARLIER_RELEASES = sql`UPDATE erasures SET reopened = 1
  WHERE subject_id IS NOT NULL AND covers_until IS NULL`;

/** Takes an erasure one step on. A step is one transaction, which also records how far it got. */
export async function advance(store: Erasing, erasure: ErasureRow): Promise<void> {
  const [change, ...statements] = await stepOf(store, erasure, reachOf(erasure));
  const update = db(store)
    .update(erasures)
    .set({ dueAt: 0, ...change })
    .where(eq(erasures.id, erasure.id));
  await transact(store, [...statements, update]);
}

async function stepOf(store: Erasing, erasure: ErasureRow, reach: Reach): Promise<Step> {
  const { cursor, scope } = erasure;
  if (cursor === null) {
    if (scope.kind === "subject") {
      const recalled = await recallSubject(store, scope.subjectId, erasure.segment);
      return recalled ? [{ segment: recalled.segment }] : stopWorkOnSubject(store, erasure, scope);
    }
    if (scope.kind === "retention") {
      await recallForLive(store);
      return dropOldTraffic(store, scope.eraseBefore);
    }
    return scope.kind === "leftovers"
      ? [{ cursor: "" }, REPEAT_EARLIER_RELEASES]
      : [{ cursor: "" }];
  }
  if (cursor < END) return walkEvaluations(store, erasure, reach);
  const recalled =
    cursor === END && (await hasArchive(store)) && (await recallReached(store, erasure));
  if (recalled) {
    const seen = await look(store, reach, sql`e.id IN ${listed(recalled.ids)}`);
    return [{ segment: recalled.segment }, ...(await takeEvaluations(store, erasure, seen))];
  }
  const rest = cursor === END ? await takeTheRest(store, erasure, reach) : [];
  if (rest.length > 0) return [{}, ...rest];
  if (reach.original) {
    const tally = await tallyCopies(store, reach.original);
    return [tally ? { ...tally, ...endOfWalk(erasure) } : { dueAt: Date.now() + JOB_POLL_MS }];
  }
  if (!reach.strays || cursor === SEARCHED) {
    const isMoving = "archiveBefore" in scope && (await moveSome(store));
    return [isMoving ? { cursor: SEARCHED } : endOfWalk(erasure)];
  }
  const { next, statements } = await eraseStrays(store, reach.strays, cursor.slice(END.length));
  return [{ cursor: next === undefined ? SEARCHED : END + next }, ...statements];
}

type Seen = { id: string; erased: number; removed: number };

function look(store: Erasing, { erased, removed }: Reach, which: SQL): Promise<Seen[]> {
  return db(store).all(sql`SELECT e.id, ${erased} AS erased, ${removed} AS removed
    FROM evaluations AS e WHERE ${which} ORDER BY e.id LIMIT ${SEEN_PER_STEP}`);
}

async function walkEvaluations(store: Erasing, erasure: ErasureRow, reach: Reach): Promise<Step> {
  const { walked, onlyUnerasedFrom: boundary = END } = reach;
  const cursor = erasure.cursor ?? "";
  const stretch =
    cursor >= boundary
      ? sql`${walked} AND e.erased_at IS NULL`
      : sql`e.id < ${boundary} AND ${walked}`;
  const seen = await look(store, reach, sql`e.id > ${cursor} AND ${stretch}`);
  const hits = seen.filter(({ erased, removed }) => erased || removed).slice(0, CHANGED_PER_STEP);
  const last = hits[CHANGED_PER_STEP - 1] ?? seen[SEEN_PER_STEP - 1];
  const next = last?.id ?? (cursor < boundary ? boundary : END);
  return [{ cursor: next }, ...(await takeEvaluations(store, erasure, hits))];
}

async function takeEvaluations(store: Erasing, erasure: ErasureRow, hits: Seen[]): Promise<SQL[]> {
  const erased = hits.flatMap((hit) => (hit.erased ? hit.id : []));
  const removed = hits.flatMap((hit) => (hit.removed ? hit.id : []));
  const { id, scope } = erasure;
  if (scope.kind === "example") return discardCalls(erased);
  const erasing = await eraseEvaluations(store, id, erased, scope.kind === "subject");
  return [...erasing, ...removeEvaluations(id, removed)];
}

/** The statements for the first kind of row, other than those walked, of which any is left. */
async function takeTheRest(store: Erasing, erasure: ErasureRow, reach: Reach): Promise<SQL[]> {
  const { id, scope } = erasure;
  const onRequest = scope.kind === "subject";
  const { records, unclaimed, agentRuns, original, comparisons, batches, runs } = reach;
  const kinds = [
    records && (() => takeRecords(store, id, records, onRequest)),
    unclaimed && (() => eraseUnclaimed(store, unclaimed, onRequest)),
    agentRuns && (() => takeAgentRuns(store, agentRuns)),
    original && (() => eraseCopies(store, original)),
    comparisons && (() => takeComparisons(store, id, comparisons)),
    batches && (() => eraseBatches(store, batches)),
    runs && (() => eraseRuns(store, runs)),
  ];
  for (const take of kinds) {
    const statements = (await take?.()) ?? [];
    if (statements.length > 0) return statements;
  }
  return [];
}

async function takeRecords(
  store: Erasing,
  erasureId: string,
  which: SQL,
  onRequest: boolean,
): Promise<SQL[]> {
  const left = await db(store).all(sql`SELECT 1 FROM subjects WHERE ${which}
    UNION ALL SELECT 1 FROM former_subjects WHERE ${which} LIMIT 1`);
  if (left.length === 0) return [];
  return eraseRecords(erasureId, which, { limit: CHANGED_PER_STEP, onRequest });
}

async function takeAgentRuns(store: Erasing, which: SQL): Promise<SQL[]> {
  const some = sql`SELECT seq FROM agent_runs WHERE ${which}`;
  if ((await db(store).all(sql`${some} LIMIT 1`)).length === 0) return [];
  return [sql`DELETE FROM agent_runs WHERE seq IN (${some} LIMIT ${SEEN_PER_STEP})`];
}

async function takeComparisons(store: Erasing, erasureId: string, which: SQL): Promise<SQL[]> {
  const some = sql`SELECT id FROM comparisons WHERE ${which} LIMIT ${CHANGED_PER_STEP}`;
  const ids = await readColumn(store, some);
  if (ids.length === 0) return [];
  await withRetries(() => bucket(store).delete(ids.flatMap((id) => Object.values(objectKeys(id)))));
  return [
    sql`DELETE FROM comparisons WHERE id IN ${listed(ids)}`,
    counting(erasureId, "comparisons"),
  ];
}

function endOfWalk({ scope, unsettled, finishedAt }: ErasureRow): Step[0] {
  if (unsettled) return { cursor: null, segment: 0, dueAt: Date.now() + JOB_POLL_MS };
  const finished = finishedAt ?? now();
  const secondLookAt = Date.parse(finished) + SECOND_LOOK_MS;
  const looksAgain = ["subject", "example"].includes(scope.kind) && secondLookAt > Date.now();
  return {
    cursor: null,
    segment: 0,
    dueAt: looksAgain ? secondLookAt : null,
    finishedAt: finished,
  };
}
