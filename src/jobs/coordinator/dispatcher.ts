import { logError } from "../../core/log.ts";
import { waitAtMost } from "../../core/values.ts";
import type { ComparisonJob, Job } from "../../engine/job.ts";
import { Postponed } from "../../models/ask.ts";
import type { Backlog } from "./backlog.ts";
import type { BatchTable } from "./batch-table.ts";
import { fromBody, type JobRow, type JobTable } from "./job-table.ts";
import type { PausedQueues } from "./paused-queues.ts";
import { fixedConcurrency, WAITED_QUEUE } from "./queues.ts";
import { isOfUnknownSize, type Outcome, type Progress, type Runner } from "./runner.ts";

/** Bounds on what a queue holds in memory while its commits lag behind its judging. */
const MOST_UNCOMMITTED = 200;
const MOST_CHARACTERS = 8_000_000;
/** What a stored subject counts for until it has been read, so that few are read at once. */
const ASSUMED_SUBJECT_BYTES = 1_600_000;

/** What one queue has in memory. */
interface Activity {
  judging: number;
  /** Jobs that are being judged, or whose verdicts are yet to be committed. */
  running: number;
  characters: number;
  concurrency: number;
  isLoadingPage: boolean;
  /** Called once none of the queue's jobs is running. */
  watchers: Set<() => void>;
}

/** The outcome that a request is waiting for. Null once the job's queue is paused. */
type Awaited = PromiseWithResolvers<Outcome | null> & { queue: string };

function noActivity(): Activity {
  return {
    judging: 0,
    running: 0,
    characters: 0,
    concurrency: 0,
    isLoadingPage: false,
    watchers: new Set(),
  };
}

/** Starts jobs as their queues have room. Each queue has its own, so no batch delays other work. */
export class Dispatcher {
  readonly #jobs: JobTable;
  readonly #batches: BatchTable;
  readonly #backlog: Backlog;
  readonly #runner: Runner;
  readonly #paused: PausedQueues;
  readonly #keepAlive: (work: Promise<unknown>) => void;
  readonly #activities = new Map<string, Activity>();
  readonly #awaited = new Map<number, Awaited>();

  constructor(
    parts: {
      jobs: JobTable;
      batches: BatchTable;
      backlog: Backlog;
      runner: Runner;
      paused: PausedQueues;
    },
    keepAlive: (work: Promise<unknown>) => void,
  ) {
    this.#jobs = parts.jobs;
    this.#batches = parts.batches;
    this.#backlog = parts.backlog;
    this.#runner = parts.runner;
    this.#paused = parts.paused;
    this.#keepAlive = keepAlive;
  }

  /** Settles with the job's next attempt, or with null as soon as its queue is paused. */
  async outcomeOf(seq: number, queue: string): Promise<Outcome | null> {
    if (this.#paused.pauseOf(queue)) return null;
    const awaited = this.#awaited.get(seq) ?? { ...Promise.withResolvers(), queue };
    this.#awaited.set(seq, awaited);
    return awaited.promise;
  }

  fill(queue: string): void {
    const concurrency = this.#paused.limit(
      queue,
      fixedConcurrency(queue) ?? this.#batches.concurrencyOf(queue),
    );
    const activity = this.#activities.get(queue) ?? noActivity();
    activity.concurrency = concurrency;
    this.#activities.set(queue, activity);
    while (
      activity.judging < concurrency &&
      activity.running < concurrency + MOST_UNCOMMITTED &&
      activity.characters < MOST_CHARACTERS
    ) {
      const taken = this.#jobs.take(queue, this.#paused.mayUseAnotherModel(queue));
      if (!taken) {
        if (!fixedConcurrency(queue) && !activity.isLoadingPage) this.#loadPage(queue, activity);
        break;
      }
      this.#keepAlive(this.#attempt(taken, activity));
    }
    if (activity.running > 0 || activity.isLoadingPage) return;
    this.#activities.delete(queue);
    for (const tell of activity.watchers) tell();
  }

  /** After a failure, the next job that ends or else the watchdog tries again. */
  #loadPage(batch: string, activity: Activity): void {
    const loading = this.#backlog.loadNext(batch);
    if (!loading) return;
    activity.isLoadingPage = true;
    this.#keepAlive(
      loading
        .finally(() => {
          activity.isLoadingPage = false;
        })
        .then(() => this.fill(batch))
        .catch((error) => logError("loading_items_failed", error)),
    );
  }

  /** Settles once nothing is running in the queue, or the time is up. */
  async untilIdle(queue: string, waitMs: number): Promise<void> {
    const watchers = this.#activities.get(queue)?.watchers;
    if (!watchers) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    watchers.add(resolve);
    await waitAtMost(waitMs, promise);
    watchers.delete(resolve);
  }

  async #attempt(taken: JobRow, activity: Activity): Promise<void> {
    const { seq, queue, body } = taken;
    const startedAt = Date.now();
    let characters = 0;
    let judging = true;
    const countSize = (contentBytes: number): void => {
      activity.characters += body.length + contentBytes - characters;
      characters = body.length + contentBytes;
    };
    const progress: Progress = {
      loaded: (contentBytes) => {
        countSize(contentBytes);
        this.fill(queue);
      },
      judged: () => {
        if (judging) activity.judging--;
        judging = false;
        this.fill(queue);
        if (activity.judging === 0) return "last";
        return activity.judging < activity.concurrency ? "soon" : "later";
      },
    };
    activity.judging++;
    activity.running++;
    let id: string | undefined;
    try {
      const job = fixedConcurrency(queue)
        ? fromBody<Job | ComparisonJob>(body)
        : this.#batches.jobOf(queue, body);
      let outcome: Outcome;
      if ("comparison" in job) {
        id = job.comparison.id;
        const pair = this.#jobs.attachment(seq);
        countSize(pair.size);
        outcome = await this.#runner.compare(taken, job, pair);
      } else {
        id = job.header.id;
        countSize(isOfUnknownSize(job) ? ASSUMED_SUBJECT_BYTES : (job.storedBytes ?? 0));
        outcome = await this.#runner.run(taken, job, queue === WAITED_QUEUE, progress);
      }
      this.#jobs.finish(seq);
      this.#paused.resume(queue, startedAt);
      this.#awaited.get(seq)?.resolve(outcome);
    } catch (error) {
      if (error instanceof Postponed) {
        this.#postpone(taken, error);
      } else {
        logError("job_failed", error, { evaluationId: id, attempt: taken.attempts });
        await this.#runner.putOff(taken);
        this.#awaited.get(seq)?.reject(new Error("The job has been put off."));
      }
    }
    this.#awaited.delete(seq);
    activity.running--;
    activity.characters -= characters;
    progress.judged();
  }

  /** Meeting a pause says nothing about the job, so the attempt is not counted. */
  #postpone({ seq, queue, attempts }: JobRow, postponed: Postponed): void {
    this.#jobs.putOff(seq, this.#paused.add(queue, postponed), attempts - 1);
    for (const awaited of this.#awaited.values())
      if (awaited.queue === queue) awaited.resolve(null);
  }
}
