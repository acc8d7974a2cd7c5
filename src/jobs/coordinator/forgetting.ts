import { timeOfId } from "../../core/ids.ts";
import { keyStandIn } from "../../core/stand-ins.ts";
import { type ComparisonJob, ERASED_FIRST, type Forgotten } from "../../engine/job.ts";
import type { BatchSpec } from "../../store/batches.ts";
import type { Forgetting } from "../../store/erasure/holders.ts";
import { type Described, erasedParticulars } from "../../store/history/erasure/particulars.ts";
import type { Backlog, ItemPage } from "./backlog.ts";
import type { BatchTable } from "./batch-table.ts";
import { fromBody, RUNNING } from "./job-table.ts";
import { WAITED_QUEUE } from "./queues.ts";

// What an erasure asks of a coordinator.

/** The erasure comes back for the rest. */
const PAGES_REWRITTEN_AT_ONCE = 20;

type SubjectName = Pick<Described, "subjectType" | "subjectId">;

interface Scope {
  subjectIds: string[];
  safeMetadataKeys: string[];
  /** Whether the erasure reaches work on this subject that was accepted at this time. */
  covers(work: SubjectName & Partial<Pick<Described, "purpose">>, acceptedAt: string): boolean;
}

function scopeOf({ subjects, safeMetadataKeys }: Forgetting): Scope {
  const nameOf = ({ subjectType, subjectId }: SubjectName): string =>
    `${subjectType}\n${subjectId}`;
  const byName = new Map(subjects.map((one) => [nameOf(one), one]));
  return {
    subjectIds: subjects.map(({ subjectId }) => subjectId),
    safeMetadataKeys,
    covers(work, acceptedAt) {
      const { until = "", onlyExperiments } = byName.get(nameOf(work)) ?? {};
      return acceptedAt <= until && (!onlyExperiments || work.purpose === "Experiment");
    },
  };
}

export async function forget(
  sql: SqlStorage,
  backlog: Backlog,
  batches: BatchTable,
  request: Forgetting,
): Promise<Forgotten> {
  const scope = scopeOf(request);
  // Pages go first, since one may be turned into jobs while another is being rewritten.
  const waiting = await forgetWaitingItems(backlog, batches, scope);
  const jobs = forgetEvaluations(sql, scope);
  return {
    digests: [...new Set([...waiting.digests, ...jobs.digests])],
    running: forgetComparisons(sql, scope) || waiting.running || jobs.running,
  };
}

/** Leaves items in R2 as `forgetEvaluations` leaves jobs. */
async function forgetWaitingItems(
  backlog: Backlog,
  batches: BatchTable,
  scope: Scope,
): Promise<Forgotten> {
  const covered = (): ItemPage[] =>
    backlog.referringTo("subject", scope.subjectIds).filter(({ batch, names, acceptedAt }) => {
      const shared = batches.sharedOf(batch);
      return (
        !shared || names.some((subjectId) => scope.covers({ ...shared, subjectId }, acceptedAt))
      );
    });
  const digests: string[] = [];
  const pages = covered();
  if (pages.length === 0) return { digests, running: false };
  for (const page of pages.filter(({ live }) => live).slice(0, PAGES_REWRITTEN_AT_ONCE)) {
    const shared = batches.sharedOf(page.batch) as BatchSpec["shared"];
    await backlog.rewrite(page, (item) => {
      const whole = { ...shared, ...item.header };
      if (!scope.covers(whole, page.acceptedAt)) return item;
      if (whole.subjectDigest) digests.push(whole.subjectDigest);
      const header = { ...item.header, ...erasedParticulars(whole, scope.safeMetadataKeys) };
      return { ...item, header, content: undefined, refusal: ERASED_FIRST };
    });
  }
  await backlog.deleteRetired();
  return { digests, running: covered().length > 0 };
}

/**
 * Takes the content, the particulars and the model's replies out of the subjects' jobs, which will
 * end Failed. A job that is running has them in memory, and is erased once it has been committed.
 */
function forgetEvaluations(sql: SqlStorage, scope: Scope): Forgotten {
  type Row = { seq: number; id: string; running: number; header: string; shared: string };
  const jobs = sql.exec<Row>(
    `SELECT seq, due_at = ? AS running, jobs.body -> 'occasion' AS header,
       coalesce(batches.body -> 'shared', '{}') AS shared,
       coalesce(jobs.body ->> 'id', jobs.body ->> '$.occasion.id') AS id
     FROM jobs LEFT JOIN batches ON batches.id = lane
     WHERE jobs.body ->> '$.occasion.subjectId' IN (SELECT value FROM json_each(?))`,
    RUNNING,
    JSON.stringify(scope.subjectIds),
  );
  const digests: string[] = [];
  let running = false;
  for (const job of jobs.toArray()) {
    const whole: Described = { ...JSON.parse(job.shared), ...JSON.parse(job.header) };
    if (!scope.covers(whole, timeOfId(job.id))) continue;
    const left = erasedParticulars(whole, scope.safeMetadataKeys);
    sql.exec("DELETE FROM journal WHERE job = ?", job.seq);
    sql.exec(
      `UPDATE jobs SET key = coalesce(?, key), body = json_set(
         json_remove(body, '$.content'), '$.refusal', json(?), '$.occasion', json(?))
       WHERE seq = ?`,
      left.idempotencyKey,
      JSON.stringify(ERASED_FIRST),
      JSON.stringify({ ...JSON.parse(job.header), ...left }),
      job.seq,
    );
    if (whole.subjectDigest) digests.push(whole.subjectDigest);
    running ||= job.running === 1;
  }
  return { digests, running };
}

/**
 * Takes the pair, the metadata and the model's replies out of the comparisons that were copied
 * from the subjects. Says whether there is any, since the erasure must then look again: one
 * that is running will be stored, and one that is not will first delete what it had put in R2.
 */
function forgetComparisons(sql: SqlStorage, scope: Scope): boolean {
  const rows = sql.exec<{ seq: number; key: string | null; body: string }>(
    `SELECT seq, key, body FROM jobs
     WHERE lane = ? AND body -> 'comparison' IS NOT NULL`,
    WAITED_QUEUE,
  );
  let found = false;
  for (const row of rows.toArray()) {
    const job = fromBody<ComparisonJob>(row.body);
    const acceptedAt = timeOfId(job.comparison.id);
    if (!job.copiedFrom.some((original) => scope.covers(original, acceptedAt))) continue;
    const comparison = { ...job.comparison, metadata: {}, idempotencyKey: null };
    const left = [row.key && keyStandIn(row.key), JSON.stringify({ ...job, comparison })];
    sql.exec("DELETE FROM journal WHERE job = ?", row.seq);
    sql.exec(
      "UPDATE jobs SET key = ?, body = ?, due_at = iif(due_at = ?, due_at, 0) WHERE seq = ?",
      ...left,
      RUNNING,
      row.seq,
    );
    found = true;
  }
  return found;
}

/** Those of the payloads that a job or a waiting item has yet to read from R2. */
export function awaitedPayloads(sql: SqlStorage, backlog: Backlog, digests: string[]): string[] {
  const rows = sql.exec<{ digest: string }>(
    `SELECT DISTINCT body ->> '$.occasion.subjectDigest' AS digest FROM jobs
     WHERE digest IN (SELECT value FROM json_each(?))
       AND body -> 'content' IS NULL AND body -> 'refusal' IS NULL`,
    JSON.stringify(digests),
  );
  const ofJobs = rows.toArray().map(({ digest }) => digest);
  const pages = backlog.referringTo("payload", digests).filter(({ live }) => live);
  return [...new Set([...ofJobs, ...pages.flatMap(({ names }) => names)])];
}
