import pLimit from "p-limit";
import { longestPauseMs } from "../../actions/models/pauses.ts";
import type { Comparison } from "../../api/comparisons.ts";
import { timeOfId } from "../../core/ids.ts";
import { sleep } from "../../core/values.ts";
import { failedComparison, judgePair } from "../../engine/compare.ts";
import type { Context } from "../../engine/context.ts";
import { type ComparisonJob, ERASED_FIRST, type Job } from "../../engine/job.ts";
import { alongsideStoring, storeContent } from "../../engine/job-content.ts";
import { judge } from "../../engine/judge.ts";
import { failedRow, pendingRow } from "../../engine/rows.ts";
import type { Background } from "../../models/attempt.ts";
import type { HealthByModel } from "../../models/health.ts";
import {
  deleteComparisonObjects,
  findComparison,
  storeComparison,
} from "../../store/comparisons.ts";
import type { Judged } from "../../store/history/commit.ts";
import { type EvaluationRow, findEvaluation } from "../../store/history/evaluations.ts";
import { getPayload } from "../../store/payloads.ts";
import { probeBucket, probeDatabase } from "../../store/probes.ts";
import type { BatchTable } from "./batch-table.ts";
import type { Committer, Urgency } from "./committer.ts";
import { CurrentProfiles } from "./current-profiles.ts";
import type { JobRow, JobTable } from "./job-table.ts";
import type { Slots } from "./slots.ts";

/** High enough that a job which merely met many restarts still finishes. */
const MOST_ATTEMPTS = 25;
const GIVEN_UP = {
  code: "attempts_exhausted",
  message: `Judging was cut off ${MOST_ATTEMPTS} times, and has been given up. See the server's log, then try again.`,
};
const LONGEST_DELAY_MS = 10_000;
/** A Durable Object has six connections, and one is left for the commit. */
const PAYLOAD_WRITES_AT_ONCE = 5;

export type Outcome = EvaluationRow | Comparison;

export interface RunnerParts {
  jobs: JobTable;
  batches: BatchTable;
  committer: Committer;
  health: HealthByModel;
  slots: Slots;
  open(): Context;
}

/** What an attempt tells the dispatcher, so that it can start more of the queue's jobs. */
export interface Progress {
  /** The subject has been read from R2, and its size is now known. */
  loaded(contentBytes: number): void;
  /** The job needs no more model calls. Gives how soon its verdict should be committed. */
  judged(): Urgency;
}

/** True of a stored record or a retry, whose content is in R2 with no size on the job. */
export function isOfUnknownSize({ content, storedBytes, refusal }: Job): boolean {
  return !content && !refusal && storedBytes === undefined;
}

/** Takes one attempt at a job, from reading its subject to committing its result. */
export class Runner {
  readonly #parts: RunnerParts;
  readonly #profiles = new CurrentProfiles();
  readonly #payloadWrites = pLimit(PAYLOAD_WRITES_AT_ONCE);

  constructor(parts: RunnerParts) {
    this.#parts = parts;
  }

  /** `hasCaller` means that a request is waiting. If this throws, the job will be tried again. */
  async run(
    taken: JobRow,
    job: Job,
    hasCaller: boolean,
    progress: Progress,
  ): Promise<EvaluationRow> {
    const { committer, open } = this.#parts;
    const ctx = open();
    const resumed = taken.attempts > 1;
    const stored = resumed ? await findEvaluation(ctx, job.header.id) : undefined;
    if (stored && stored.status !== "Pending") return stored;
    const current = hasCaller && !resumed ? job : await this.#profiles.applyTo(ctx, job);
    const verdict =
      taken.attempts > MOST_ATTEMPTS
        ? await givenUp(ctx, job)
        : await this.#judge(ctx, taken, current, hasCaller, progress);
    // A local server reads its sockets only when idle. Jobs with no model call would keep it busy.
    if (!hasCaller && verdict.exchanges.length === 0) await sleep(1);
    const urgency = progress.judged();
    return committer.commit(verdict, resumed ? "alone" : hasCaller ? "now" : urgency);
  }

  /** As `run`, for a comparison. `pairJson` is empty if an erasure has taken the pair. */
  async compare(taken: JobRow, job: ComparisonJob, pairJson: Blob): Promise<Comparison> {
    const { jobs, slots, open } = this.#parts;
    const ctx = open();
    const { id } = job.comparison;
    const resumed = taken.attempts > 1;
    const stored = resumed ? await findComparison(ctx, "id", id) : undefined;
    if (stored) return stored.comparison;
    if (pairJson.size === 0) {
      // An earlier attempt may have written the objects and not the row.
      await deleteComparisonObjects(ctx, id);
      return failedComparison(job, ERASED_FIRST);
    }
    const pair = JSON.parse(await pairJson.text());
    const { comparison, exchanges } =
      taken.attempts > MOST_ATTEMPTS
        ? { comparison: failedComparison(job, GIVEN_UP), exchanges: [] }
        : await judgePair(ctx, resumed ? await this.#profiles.applyTo(ctx, job) : job, pair, {
            nonce: taken.nonce,
            slot: slots.slotFor(taken.queue, true, pairJson.size),
            journal: jobs.journalOf(taken),
          });
    await storeComparison(ctx, { comparison, pair }, exchanges, job.comparison);
    return comparison;
  }

  async #judge(
    ctx: Context,
    taken: JobRow,
    job: Job,
    hasCaller: boolean,
    progress: Progress,
  ): Promise<Judged> {
    const { jobs, slots } = this.#parts;
    const loaded = isOfUnknownSize(job) ? await load(ctx, job, progress) : job;
    const characters = taken.body.length + (loaded.storedBytes ?? 0);
    const slot = slots.slotFor(taken.queue, hasCaller, characters);
    const journal = jobs.journalOf(taken);
    const background = hasCaller ? undefined : this.#background(ctx, job);
    return alongsideStoring(
      judge(ctx, loaded, { nonce: taken.nonce, slot, journal, background }),
      () => this.#payloadWrites(() => storeContent(ctx, job)),
    );
  }

  /** A job stops waiting only when both it and the pause are old, since a long batch has old jobs. */
  #background({ secrets }: Context, { header }: Job): Background {
    const { health, batches } = this.#parts;
    const acceptedAt = Date.parse(timeOfId(header.id));
    return {
      health,
      waitsOut: ({ since }) =>
        Date.now() - Math.max(since, acceptedAt) < longestPauseMs(secrets) &&
        !(header.batchId && batches.isCancelled(header.batchId)),
    };
  }

  /** An attempt that failed while storage was down says nothing about the job, and is not counted. */
  async putOff({ seq, attempts }: JobRow): Promise<void> {
    const ctx = this.#parts.open();
    const probes = await Promise.allSettled([probeDatabase(ctx), probeBucket(ctx)]);
    const outage = probes.some(({ status }) => status === "rejected");
    const dueAt = Date.now() + Math.min(LONGEST_DELAY_MS, 250 * 2 ** attempts);
    this.#parts.jobs.putOff(seq, dueAt, outage ? Math.max(1, attempts - 1) : attempts);
  }
}

async function load(ctx: Context, job: Job, progress: Progress): Promise<Job> {
  const content = await getPayload(ctx, job.header.subjectDigest ?? "");
  const storedBytes = content ? JSON.stringify(content).length : 0;
  progress.loaded(storedBytes);
  return { ...job, content, storedBytes };
}

async function givenUp(ctx: Context, job: Job): Promise<Judged> {
  const row = failedRow(pendingRow(job), GIVEN_UP);
  const subjectDigest = await storeContent(ctx, job).then(
    () => row.subjectDigest,
    () => null,
  );
  return { row: { ...row, subjectDigest }, exchanges: [], replaces: job.replaces };
}
