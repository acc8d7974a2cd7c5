// What an erasure asks of a coordinator's jobs.

import { timeOfId } from "../../core/ids.ts";
import { type Described, erasedParticulars } from "../../engine/erased-particulars.ts";
import { ERASED_FIRST, type Forgetting, type Forgotten } from "../../engine/job.ts";
import { NEVER } from "./job-table.ts";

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
  return { digests: [...digests], running };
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
