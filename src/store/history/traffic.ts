import {
  and,
  eq,
  gt,
  gte,
  inArray,
  isNotNull,
  isNull,
  notInArray,
  type SQL,
  sql,
} from "drizzle-orm";
import type { PageQuery } from "../../api/common.ts";
import { idAtTime } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import { agentRun } from "../../subject/providers.ts";
import { db, listed } from "../connection.ts";
import { isNamed, type RubricRow } from "../rubrics.ts";
import type { SourceRow } from "../sources.ts";
import type { Store } from "../store.ts";
import { type EvaluationRow, evaluations as e, evaluations } from "../tables/evaluations.ts";
import { rubrics } from "../tables/library.ts";
import { recallAbout } from "./archive/recall.ts";
import { unindexed } from "./row.ts";
import { recallForSample } from "./statistics/reach-back.ts";

/** The evaluations of these runs, self-checks and experiments aside. */
export async function evaluationsOfRuns(
  store: Store,
  runIds: string[],
): Promise<Pick<EvaluationRow, "subjectId" | "rubricId" | "status" | "error">[]> {
  await recallAbout(store, "subject_id", runIds);
  const { subjectId, rubricId, status, error } = evaluations;
  return db(store)
    .select({ subjectId, rubricId, status, error })
    .from(evaluations)
    .where(
      and(
        inArray(subjectId, listed(runIds)),
        eq(unindexed(evaluations.subjectType), agentRun.type),
        notInArray(evaluations.purpose, ["SelfCheck", "Experiment"]),
      ),
    );
}

const AGENTS_SAMPLED = 2000;

/** The agents that a rubric has judged since a time. */
export async function agentsJudged(
  store: Store,
  rubricId: string,
  from: string,
  limit: number,
): Promise<string[]> {
  await recallForSample(store, { rubricId, from }, AGENTS_SAMPLED);
  const { agentId, id } = evaluations;
  const rows = await db(store)
    .selectDistinct({ agentId })
    .from(evaluations)
    .where(
      and(
        eq(evaluations.rubricId, rubricId),
        gte(id, idAtTime(from)),
        isNotNull(unindexed(agentId)),
      ),
    )
    .limit(limit);
  return rows.flatMap((row) => row.agentId ?? []);
}

/** The named rubrics with an evaluation since `from`, by key; one more than the page's limit. */
export function rubricsUsedSince(
  store: Store,
  from: string,
  { limit, cursor = "" }: PageQuery,
): Promise<RubricRow[]> {
  const used = sql`(EXISTS (SELECT 1 FROM evaluations AS e
    WHERE e.rubric_id = ${rubrics.id} AND e.id >= ${idAtTime(from)})
    OR ${rubrics.id} IN (SELECT used.key FROM archive_segments, json_each(archive_segments.rubrics) AS used
      WHERE last_id >= ${idAtTime(from)}))`;
  return db(store)
    .select()
    .from(rubrics)
    .where(and(isNamed, gt(rubrics.key, cursor), used))
    .orderBy(rubrics.key)
    .limit(limit + 1);
}

/** Before a Failed evaluation's id, it names the delivery that judges its subject again. */
export const REPLAY_PREFIX = "replay:";

/** The idempotency key of a delivery's evaluation on one rubric. */
export function deliveryKey(sourceId: string, rubricId: string, deliveryId: string): string {
  return `source:${sourceId}:${rubricId}:${deliveryId}`;
}

export function keyOfRef(ref: string): string {
  return ref.split("@")[0] as string;
}

/** Failed on a rubric that the source still has, not erased, and not judged again since. */
function awaitsReplay({ id, config }: SourceRow, deliveryIds?: string[]): SQL | undefined {
  const start = sql`('source:' || ${id} || ':' || evaluations.rubric_id || ':')`;
  const key = sql`evaluations.idempotency_key`;
  return and(
    // Said twice, since the index on status leaves out Submitted.
    sql`${e.status} = 'Failed' AND ${e.status} <> 'Submitted'`,
    sql`substr(${key}, 1, length(${start})) = ${start}`,
    deliveryIds && sql`substr(${key}, length(${start}) + 1) IN ${listed(deliveryIds)}`,
    inArray(unindexed(e.rubricKey), config.rubrics.map(keyOfRef)),
    isNull(e.erasedAt),
    sql`NOT EXISTS (SELECT 1 FROM evaluations AS later
      WHERE later.idempotency_key = ${start} || ${REPLAY_PREFIX} || evaluations.id)`,
  );
}

export async function countFailures(store: Store, source: SourceRow): Promise<number> {
  return db(store).$count(e, awaitsReplay(source));
}

/** Oldest first, and as many as an inbox takes at once. */
export function findFailures(
  store: Store,
  source: SourceRow,
  deliveryIds?: string[],
): Promise<{ id: string; subjectId: string }[]> {
  return db(store)
    .select({ id: e.id, subjectId: e.subjectId })
    .from(e)
    .where(awaitsReplay(source, deliveryIds))
    .orderBy(e.id)
    .limit(LIMITS.eventsPerRequest);
}
