import { type SQL, sql } from "drizzle-orm";
import { AUDIT_SUBJECT_TYPE } from "../../subject/audit.ts";
import { agentRun } from "../../subject/providers.ts";
import { db } from "../connection.ts";
import { contentsUnder, namesOf, type Requested } from "../history/erasure/reach.ts";
import { discardPayloads } from "../history/erasure/statements.ts";
import { listed } from "../lists.ts";
import { sourceIds } from "../sources.ts";
import { DEFAULT_SUBJECT_TYPE, TEST_SUBJECT_TYPE } from "../subjects.ts";
import type { ErasureRow } from "../tables/erasures.ts";
import { readRetention } from "./erasures.ts";
import type { Erasing, Forgetting } from "./holders.ts";

// The first step of an erasure: what Durable Objects hold, before it can become rows.

export type Step = [Partial<ErasureRow>, ...SQL[]];

const DIGEST = /^[0-9a-f]{64}$/;

export async function stopWorkOnSubject(
  store: Erasing,
  erasure: ErasureRow,
  scope: Requested,
): Promise<Step> {
  const { subjectType, subjectId } = scope;
  const { createdAt } = erasure;
  let coversUntil = erasure.coversUntil ?? createdAt;
  let unsettled = false;
  const sources = await db(store).all<{ id: string }>(sql`SELECT id FROM sources
    WHERE coalesce(config ->> 'subjectType', ${DEFAULT_SUBJECT_TYPE}) = ${subjectType}`);
  for (const { id } of sources) {
    const { running, lastBegunAt } = await store.traffic.inbox(id).forget(subjectId, createdAt);
    unsettled ||= running;
    if (lastBegunAt > coversUntil) coversUntil = lastBegunAt;
  }
  const times = { createdAt, coversUntil };
  const contents = contentsUnder(erasure.id, scope, times);
  const names = await db(store).all<Forgetting["subjects"][number]>(namesOf(scope, times));
  const copyNames = await db(store).all<{ subjectType: string; subjectId: string }>(sql`
    SELECT ${DEFAULT_SUBJECT_TYPE} AS subjectType, digest AS subjectId FROM (${contents})
    UNION ALL SELECT ${AUDIT_SUBJECT_TYPE}, ${subjectId}`);
  const copies = copyNames.map((name) => ({ ...name, until: coversUntil, onlyExperiments: true }));
  const subjects = [...copies, ...names];
  const { safeMetadataKeys } = await readRetention(store);
  const { digests, running } = await store.jobs.forget({ subjects, safeMetadataKeys });
  // A subject that came with no id is named by its digest, which leads to its payload with no row.
  const own = DIGEST.test(subjectId) ? [subjectId] : [];
  return [
    { cursor: "", segment: 0, unsettled: unsettled || running, coversUntil },
    sql`INSERT OR IGNORE INTO erased_contents SELECT ${erasure.id}, digest FROM (${contents})`,
    discardPayloads(sql`SELECT * FROM ${listed([...digests, ...own])}`, true),
    sql`DELETE FROM agent_runs
      WHERE ${subjectType} = ${agentRun.type} AND id = ${subjectId} AND stored_at <= ${createdAt}`,
    sql`UPDATE tests SET definition = json_remove(definition, '$.description')
      WHERE ${subjectType} = ${TEST_SUBJECT_TYPE} AND name = ${subjectId} AND updated_at <= ${createdAt}`,
  ];
}

/** What still waits is accepted work, and is left to be finished. */
export async function dropOldTraffic(store: Erasing, before: string): Promise<Step> {
  for (const id of await sourceIds(store)) {
    if (await store.traffic.inbox(id).forgetOlder(before)) return [{}];
  }
  return [{ cursor: "" }];
}
