import { type SQL, sql } from "drizzle-orm";
import type { Context } from "../../engine/context.ts";
import type { Forgetting } from "../../engine/job.ts";
import { db } from "../../store/connection.ts";
import { readRetention } from "../../store/erasure/erasures.ts";
import { contentsUnder, namesOf, type Requested } from "../../store/erasure/reach.ts";
import { discardPayloads } from "../../store/erasure/statements.ts";
import { listed } from "../../store/lists.ts";
import { DEFAULT_SUBJECT_TYPE, TEST_SUBJECT_TYPE } from "../../store/subjects.ts";
import type { ErasureRow } from "../../store/tables/erasures.ts";
import { AUDIT_SUBJECT_TYPE } from "../../subject/perturb.ts";
import { agentRun } from "../../subject/providers.ts";

// The first step of an erasure: what Durable Objects hold, before it can become rows.

export type Step = [Partial<ErasureRow>, ...SQL[]];

const DIGEST = /^[0-9a-f]{64}$/;

export async function stopWorkOnSubject(
  ctx: Context,
  erasure: ErasureRow,
  scope: Requested,
): Promise<Step> {
  const { subjectType, subjectId } = scope;
  const { createdAt } = erasure;
  let coversUntil = erasure.coversUntil ?? createdAt;
  let unsettled = false;
  const sources = await db(ctx).all<{ id: string }>(sql`SELECT id FROM sources
    WHERE coalesce(config ->> 'subjectType', ${DEFAULT_SUBJECT_TYPE}) = ${subjectType}`);
  for (const { id } of sources) {
    const { running, lastBegunAt } = await ctx.traffic.inbox(id).forget(subjectId, createdAt);
    unsettled ||= running;
    if (lastBegunAt > coversUntil) coversUntil = lastBegunAt;
  }
  const times = { createdAt, coversUntil };
  const contents = contentsUnder(erasure.id, scope, times);
  const names = await db(ctx).all<Forgetting["subjects"][number]>(namesOf(scope, times));
  const copyNames = await db(ctx).all<{ subjectType: string; subjectId: string }>(sql`
    SELECT ${DEFAULT_SUBJECT_TYPE} AS subjectType, digest AS subjectId FROM (${contents})
    UNION ALL SELECT ${AUDIT_SUBJECT_TYPE}, ${subjectId}`);
  const copies = copyNames.map((name) => ({ ...name, until: coversUntil, onlyExperiments: true }));
  const subjects = [...copies, ...names];
  const { safeMetadataKeys } = await readRetention(ctx);
  const { digests, running } = await ctx.jobs.forget({ subjects, safeMetadataKeys });
  // A subject that came with no id is named by its digest, which leads to its payload with no row.
  const own = DIGEST.test(subjectId) ? [subjectId] : [];
  return [
    { cursor: "", unsettled: unsettled || running, coversUntil },
    sql`INSERT OR IGNORE INTO erased_contents SELECT ${erasure.id}, digest FROM (${contents})`,
    discardPayloads(sql`SELECT * FROM ${listed([...digests, ...own])}`, true),
    sql`DELETE FROM agent_runs
      WHERE ${subjectType} = ${agentRun.type} AND id = ${subjectId} AND stored_at <= ${createdAt}`,
    sql`UPDATE tests SET definition = json_remove(definition, '$.description')
      WHERE ${subjectType} = ${TEST_SUBJECT_TYPE} AND name = ${subjectId} AND updated_at <= ${createdAt}`,
  ];
}

/** What still waits is accepted work, and is left to be finished. */
export async function dropOldTraffic(ctx: Context, before: string): Promise<Step> {
  const sources = await db(ctx).all<{ id: string }>(sql`SELECT id FROM sources`);
  for (const { id } of sources) {
    if (await ctx.traffic.inbox(id).forgetOlder(before)) return [{}];
  }
  return [{ cursor: "" }];
}
