import { logError } from "../../core/log.ts";
import { waitAtMost } from "../../core/values.ts";
import type { ComparisonJob, Job } from "../../engine/job.ts";
import { Postponed } from "../../models/ask.ts";
import type { Backlog } from "./backlog.ts";
import type { BatchTable } from "./batch-table.ts";
import { fromBody, type JobRow, type JobTable } from "./job-table.ts";
import type { PausedQueues } from "./paused-queues.ts";
import { fixedRoom, WAITED_QUEUE } from "./queues.ts";
import { isUnweighed, type Outcome, type Progress, type Runner } from "./runner.ts";

/** Bounds on what a queue holds in memory while its commits lag behind its judging. */
const MOST_UNCOMMITTED = 200;
const MOST_CHARACTERS = 8_000_000;
/** What a stored subject counts for until it has been read, so that only a few are read at once. */
const UNWEIGHED_BYTES = 1_600_000;

interface Load {
  judging: number;
  held: number;
  characters: number;
  room: number;
  isLoadingPage: boolean;
  /** Told when the queue holds nothing more. */
  watchers: Set<() => void>;
}

/** Null once the job's queue is waiting for a model. */
type Awaited = PromiseWithResolvers<Outcome | null> & { queue: string };

function emptyLoad(): Load {
  return { judging: 0, held: 0, characters: 0, room: 0, isLoadingPage: false, watchers: new Set() };
}

/** Starts jobs as their queues have room. Queues are apart, so no batch holds up anything else. */
export class Dispatcher {
  readonly #jobs: JobTable;
  readonly #batches: BatchTable;
  readonly #backlog: Backlog;
  readonly #runner: Runner;
  readonly #paused: PausedQueues;
  readonly #keepAlive: (work: Promise<unknown>) => void;
  readonly #loads = new Map<string, Load>();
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

  /** Settles with the job's next attempt, or with null as soon as its queue is held. */
  async outcomeOf(seq: number, queue: string): Promise<Outcome | null> {
    if (this.#paused.pauseOf(queue)) return null;
    const awaited = this.#awaited.get(seq) ?? { ...Promise.withResolvers(), queue };
    this.#awaited.set(seq, awaited);
    return awaited.promise;
  }

  fill(queue: string): void {
    const room = this.#paused.narrow(queue, fixedRoom(queue) ?? this.#batches.concurrencyOf(queue));
    const load = this.#loads.get(queue) ?? emptyLoad();
    load.room = room;
    this.#loads.set(queue, load);
    while (
      load.judging < room &&
      load.held < room + MOST_UNCOMMITTED &&
      load.characters < MOST_CHARACTERS
    ) {
      const taken = this.#jobs.take(queue, this.#paused.othersMayPass(queue));
      if (!taken) {
        if (!fixedRoom(queue) && !load.isLoadingPage) this.#loadPage(queue, load);
        break;
      }
      this.#keepAlive(this.#attempt(taken, load));
    }
    if (load.held > 0 || load.isLoadingPage) return;
    this.#loads.delete(queue);
    for (const tell of load.watchers) tell();
  }

  /** After a failure, the next job that ends or else the watchdog tries again. */
  #loadPage(batch: string, load: Load): void {
    const loading = this.#backlog.loadNext(batch);
    if (!loading) return;
    load.isLoadingPage = true;
    this.#keepAlive(
      loading
        .finally(() => {
          load.isLoadingPage = false;
        })
        .then(() => this.fill(batch))
        .catch((error) => logError("loading_items_failed", error)),
    );
  }

  /** Settles once nothing is running in the queue, or the time is up. */
  async quiet(queue: string, waitMs: number): Promise<void> {
    const watchers = this.#loads.get(queue)?.watchers;
    if (!watchers) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    watchers.add(resolve);
    await waitAtMost(waitMs, promise);
    watchers.delete(resolve);
  }

  async #attempt(taken: JobRow, load: Load): Promise<void> {
    const { seq, queue, body } = taken;
    const startedAt = Date.now();
    let characters = 0;
    let judging = true;
    const weigh = (contentBytes: number): void => {
      load.characters += body.length + contentBytes - characters;
      characters = body.length + contentBytes;
    };
    const progress: Progress = {
      loaded: (contentBytes) => {
        weigh(contentBytes);
        this.fill(queue);
      },
      judged: () => {
        if (judging) load.judging--;
        judging = false;
        this.fill(queue);
        if (load.judging === 0) return "last";
        return load.judging < load.room ? "soon" : "later";
      },
    };
    load.judging++;
    load.held++;
    let id: string | undefined;
    try {
      const job = fixedRoom(queue)
        ? fromBody<Job | ComparisonJob>(body)
        : this.#batches.jobOf(queue, body);
      let outcome: Outcome;
      if ("comparison" in job) {
        id = job.comparison.id;
        const pair = this.#jobs.attachment(seq);
        weigh(pair.size);
        outcome = await this.#runner.compare(taken, job, pair);
      } else {
        id = job.header.id;
        weigh(isUnweighed(job) ? UNWEIGHED_BYTES : (job.storedBytes ?? 0));
        outcome = await this.#runner.run(taken, job, queue === WAITED_QUEUE, progress);
      }
      this.#jobs.finish(seq);
      this.#paused.release(queue, startedAt);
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
    load.held--;
    load.characters -= characters;
    progress.judged();
  }

  /** Meeting a pause says nothing about the job, so the attempt is not counted. */
  #postpone({ seq, queue, attempts }: JobRow, postponed: Postponed): void {
    this.#jobs.putOff(seq, this.#paused.add(queue, postponed), attempts - 1);
    for (const awaited of this.#awaited.values())
      if (awaited.queue === queue) awaited.resolve(null);
  }
}
