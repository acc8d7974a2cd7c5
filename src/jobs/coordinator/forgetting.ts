import { timeOfId } from "../../core/ids.ts";
import { keyStandIn } from "../../core/stand-ins.ts";
import { type ComparisonJob, ERASED_FIRST, type Forgotten } from "../../engine/job.ts";
import type { Forgetting } from "../../store/erasure/holders.ts";
import { type Described, erasedParticulars } from "../../store/history/erasure/particulars.ts";
import { fromBody, NEVER } from "./job-table.ts";
import { WAITED_QUEUE } from "./queues.ts";

// What an erasure asks of a coordinator's jobs.

type Held = { seq: number; id: string; running: number; occasion: string; shared: string };

/**
 * Takes the content, the particulars and the model's replies out of the subjects' jobs, which will
 * end Failed. A job that is running has them in memory, and is erased once it has been committed.
 */
export function forgetJobs(sql: SqlStorage, { subjects, safeMetadataKeys }: Forgetting): Forgotten {
  const jobs = sql.exec<Held>(
    `SELECT seq, due_at = ? AS running, jobs.body -> 'occasion' AS occasion,
       coalesce(batches.body -> 'shared', '{}') AS shared,
       coalesce(jobs.body ->> 'id', jobs.body ->> '$.occasion.id') AS id
     FROM jobs LEFT JOIN batches ON batches.id = lane
     WHERE jobs.body ->> '$.occasion.subjectId' IN (SELECT value FROM json_each(?))`,
    NEVER,
    JSON.stringify(subjects.map(({ subjectId }) => subjectId)),
  );
  const byName = new Map(subjects.map((one) => [nameOf(one), one]));
  const digests = new Set<string>();
  let running = false;
  for (const job of jobs.toArray()) {
    const occasion: Described = { ...JSON.parse(job.shared), ...JSON.parse(job.occasion) };
    const { until = "", onlyExperiments } = byName.get(nameOf(occasion)) ?? {};
    if (timeOfId(job.id) > until || (onlyExperiments && occasion.purpose !== "Experiment"))
      continue;
    const left = erasedParticulars(occasion, safeMetadataKeys);
    sql.exec("DELETE FROM journal WHERE job = ?", job.seq);
    sql.exec(
      `UPDATE jobs SET key = coalesce(?, key), body = json_set(
         json_remove(body, '$.content'), '$.refusal', json(?), '$.occasion', json(?))
       WHERE seq = ?`,
      left.idempotencyKey,
      JSON.stringify(ERASED_FIRST),
      JSON.stringify({ ...JSON.parse(job.occasion), ...left }),
      job.seq,
    );
    if (occasion.subjectDigest) digests.add(occasion.subjectDigest);
    running ||= job.running === 1;
  }
  running = forgetComparisons(sql, byName) || running;
  return { digests: [...digests], running };
}

/**
 * Takes the pair, the metadata and the model's replies out of the comparisons that were copied
 * from the subjects. Says whether there is any, since the erasure must then look again: one
 * that is running will be stored, and one that is not will first delete what it had put in R2.
 */
function forgetComparisons(
  sql: SqlStorage,
  byName: Map<string, Forgetting["subjects"][number]>,
): boolean {
  const rows = sql.exec<{ seq: number; key: string | null; body: string }>(
    `SELECT seq, key, body FROM jobs
     WHERE lane = ? AND body -> 'comparison' IS NOT NULL`,
    WAITED_QUEUE,
  );
  let found = false;
  for (const row of rows.toArray()) {
    const job = fromBody<ComparisonJob>(row.body);
    const isErased = job.copiedFrom.some((name) => {
      const { until = "", onlyExperiments } = byName.get(nameOf(name)) ?? {};
      return !onlyExperiments && timeOfId(job.comparison.id) <= until;
    });
    if (!isErased) continue;
    const comparison = { ...job.comparison, metadata: {}, idempotencyKey: null };
    const left = [row.key && keyStandIn(row.key), JSON.stringify({ ...job, comparison })];
    sql.exec("DELETE FROM journal WHERE job = ?", row.seq);
    sql.exec(
      "UPDATE jobs SET key = ?, body = ?, due_at = iif(due_at = ?, due_at, 0) WHERE seq = ?",
      ...left,
      NEVER,
      row.seq,
    );
    found = true;
  }
  return found;
}

function nameOf({ subjectType, subjectId }: Pick<Described, "subjectType" | "subjectId">): string {
  return `${subjectType}\n${subjectId}`;
}

/** Those of the payloads that a job has yet to read from R2. */
export function awaitedPayloads(sql: SqlStorage, digests: string[]): string[] {
  const rows = sql.exec<{ digest: string }>(
    `SELECT DISTINCT body ->> '$.occasion.subjectDigest' AS digest FROM jobs
     WHERE digest IN (SELECT value FROM json_each(?))
       AND body -> 'content' IS NULL AND body -> 'refusal' IS NULL`,
    JSON.stringify(digests),
  );
  return rows.toArray().map(({ digest }) => digest);
}
