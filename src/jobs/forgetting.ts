// What an erasure asks of a coordinator's ledger.
import { timeOfId } from "../core/ids.ts";
import { ERASED_FIRST, type Forgetting, type Forgotten } from "../engine/job.ts";
import { NEVER } from "./ledger.ts";

/**
 * Takes the content and the model's replies out of a subject's jobs, which will end Failed. A job
 * that is running has its content in memory, and is erased once it has been committed.
 */
export function forgetJobs(
  sql: SqlStorage,
  { subjectType, subjectId, until }: Forgetting,
): Forgotten {
  const jobs = sql.exec<{ seq: number; id: string; digest: string | null; running: number }>(
    `SELECT seq, due_at = ? AS running, jobs.body ->> '$.occasion.subjectDigest' AS digest,
       coalesce(jobs.body ->> 'id', jobs.body ->> '$.occasion.id') AS id
     FROM jobs LEFT JOIN batches ON batches.id = lane
     WHERE jobs.body ->> '$.occasion.subjectId' = ?
       AND coalesce(batches.body ->> '$.shared.subjectType', jobs.body ->> '$.occasion.subjectType') = ?`,
    NEVER,
    subjectId,
    subjectType,
  );
  const theirs = jobs.toArray().filter(({ id }) => timeOfId(id) <= until);
  for (const { seq } of theirs) {
    sql.exec("DELETE FROM journal WHERE job = ?", seq);
    sql.exec(
      "UPDATE jobs SET body = json_set(json_remove(body, '$.content'), '$.refusal', json(?)) WHERE seq = ?",
      JSON.stringify(ERASED_FIRST),
      seq,
    );
  }
  return {
    digests: [...new Set(theirs.flatMap(({ digest }) => digest ?? []))],
    running: theirs.some(({ running }) => running),
  };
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
