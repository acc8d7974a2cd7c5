import { type SQL, sql } from "drizzle-orm";
import { AUDIT_SUBJECT_TYPE } from "../../subject/audit.ts";
import { agentRun } from "../../subject/providers.ts";
import { db, listed, readColumn } from "../connection.ts";
import { contentsUnder, namesOf, type Requested } from "../history/erasure/reach.ts";
import { discardPayloads } from "../history/erasure/statements.ts";
import { sourceIds } from "../sources.ts";
import type { Store } from "../store.ts";
import { DEFAULT_SUBJECT_TYPE, TEST_SUBJECT_TYPE } from "../subjects.ts";
import type { ErasureRow } from "../tables/erasures.ts";
import type { EvaluationRow } from "../tables/evaluations.ts";
import { readRetention } from "./erasures.ts";

// What erasure asks of the Durable Objects, which hold work that is not yet in D1.

export interface Forgetting {
  /** Each with the time up to which its jobs are to lose their content. Of equal names, the last counts. */
  subjects: { subjectType: string; subjectId: string; until: string; onlyExperiments?: boolean }[];
  safeMetadataKeys: string[];
}

/** A batch or a run, as it is left once all its items have been erased. */
export type ErasedGroup = Pick<EvaluationRow, "id" | "metadata" | "idempotencyKey">;

export interface Erasing extends Store {
  jobs: {
    forget(request: Forgetting): Promise<{ digests: string[]; running: boolean }>;
    forgetBatches(batches: ErasedGroup[]): Promise<void>;
    awaitedPayloads(digests: string[]): Promise<string[]>;
  };
  traffic: {
    inbox(sourceId: string): {
      forget(subjectId: string, until: string): Promise<{ running: boolean; lastBegunAt: string }>;
      forgetOlder(before: string): Promise<boolean>;
    };
  };
}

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
  const sources = sql`SELECT id FROM sources
    WHERE coalesce(config ->> 'subjectType', ${DEFAULT_SUBJECT_TYPE}) = ${subjectType}`;
  for (const id of await readColumn(store, sources)) {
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
