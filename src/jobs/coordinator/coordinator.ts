import { DurableObject } from "cloudflare:workers";
import type { Comparison } from "../../api/comparisons.ts";
import { SYSTEM } from "../../core/caller.ts";
import { logError } from "../../core/log.ts";
import type { Context } from "../../engine/context.ts";
import type { ComparisonJob, Forgotten, Job, PausedQueue } from "../../engine/job.ts";
import { pendingRow } from "../../engine/rows.ts";
import { HealthByModel } from "../../models/health.ts";
import type { Pause } from "../../models/retries.ts";
import type { BatchRow, BatchSpec } from "../../store/batches.ts";
import { findComparison } from "../../store/comparisons.ts";
import type { ErasedGroup, Forgetting } from "../../store/erasure/holders.ts";
import { type EvaluationRow, findByIdempotencyKey } from "../../store/history/evaluations.ts";
import { type Env, openContext } from "../bindings.ts";
import { Backlog } from "./backlog.ts";
import { BatchTable } from "./batch-table.ts";
import { Committer } from "./committer.ts";
import { Dispatcher } from "./dispatcher.ts";
import { awaitedPayloads, forget } from "./forgetting.ts";
import { comparisonKey, fromBody, type JobRow, JobTable, keyOf } from "./job-table.ts";
import { KeyedMutex } from "./keyed-mutex.ts";
import { PausedQueues } from "./paused-queues.ts";
import { backgroundQueue, WAITED_QUEUE } from "./queues.ts";
import { relayNamed } from "./relay.ts";
import { type Outcome, Runner } from "./runner.ts";
import { Slots } from "./slots.ts";

const WATCHDOG_MS = 2000;

interface KeyedWork<T> {
  start(): Promise<T>;
  findStored(): Promise<T | undefined>;
  /** Answers a repeat from the job that first came with the key. */
  join(first: JobRow): Promise<T>;
}

/** One shard of durable work. What it has accepted it finishes, whatever happens meanwhile. */
export class Coordinator extends DurableObject<Env> {
  readonly #open = (): Context => openContext(this.env, this.ctx, SYSTEM);
  readonly #jobs = new JobTable(this.ctx.storage.sql);
  readonly #backlog = new Backlog(this.ctx.storage, this.#jobs, this.#open, () => this.#arm());
  readonly #batches = new BatchTable(this.ctx.storage, this.#jobs, this.#backlog);
  readonly #committer = new Committer(this.ctx.storage.sql, this.#open);
  readonly #mutex = new KeyedMutex();
  readonly #paused = new PausedQueues();
  readonly #health = new HealthByModel({
    read: (model) => this.ctx.storage.kv.get(`pause ${model}`),
    write: (model, pause) => {
      if (pause) this.ctx.storage.kv.put(`pause ${model}`, pause);
      else this.ctx.storage.kv.delete(`pause ${model}`);
    },
  });
  readonly #dispatcher: Dispatcher;
  #armed = false;
  #tidying = false;

  constructor(state: DurableObjectState, env: Env) {
    super(state, env);
    const slots = new Slots((index) => relayNamed(env, `${state.id}/${index}`));
    const parts = { jobs: this.#jobs, batches: this.#batches, committer: this.#committer };
    const runner = new Runner({ ...parts, slots, health: this.#health, open: this.#open });
    this.#dispatcher = new Dispatcher(
      { ...parts, runner, backlog: this.#backlog, paused: this.#paused },
      (work) => state.waitUntil(work),
    );
  }

  async submit(job: Job, wait: boolean): Promise<EvaluationRow> {
    const { idempotencyKey: key, requestHash } = job.header;
    const start = async (): Promise<EvaluationRow> => {
      const queue = wait ? WAITED_QUEUE : backgroundQueue(job);
      // A key costs a row of its index, so a job is given one only if `pauseOf` may look it up.
      const seq = this.#jobs.add(queue, job, wait ? key : keyOf(job.header));
      this.#arm();
      if (wait && seq !== undefined) return (await this.#outcomeOf(seq, queue)) ?? pendingRow(job);
      this.#dispatcher.fill(queue);
      return pendingRow(job);
    };
    if (!key) return start();
    return this.#once(key, {
      start,
      findStored: () => findByIdempotencyKey(this.#open(), key),
      join: async ({ seq, queue, body }) => {
        const first = pendingRow(fromBody<Job>(body));
        if (!wait || first.requestHash !== requestHash) return first;
        return (await this.#outcomeOf(seq, queue)) ?? first;
      },
    });
  }

  async compare(job: ComparisonJob, pair: Uint8Array): Promise<Comparison | null> {
    const { idempotencyKey: key, requestHash } = job.comparison;
    const start = async (): Promise<Comparison | null> => {
      const seq = this.#jobs.add(WAITED_QUEUE, job, key && comparisonKey(key)) as number;
      this.#jobs.attach(seq, pair);
      this.#arm();
      return this.#outcomeOf(seq, WAITED_QUEUE);
    };
    if (!key) return start();
    return this.#once(comparisonKey(key), {
      start,
      findStored: async () => {
        const first = await findComparison(this.#open(), "idempotencyKey", key);
        return first && (first.requestHash === requestHash ? first.comparison : null);
      },
      join: async ({ seq, queue, body }) => {
        const first = fromBody<ComparisonJob>(body).comparison;
        return first.requestHash === requestHash ? this.#outcomeOf(seq, queue) : null;
      },
    });
  }

  /** Starts a job only if its idempotency key has neither a job here nor a result in D1. */
  async #once<T>(key: string, { start, findStored, join }: KeyedWork<T>): Promise<T> {
    // The promise is wrapped, so that the key is unlocked once the job is accepted, not judged.
    const { outcome } = await this.#mutex.run(key, async () => {
      const first = this.#jobs.withKey(key);
      if (first) return { outcome: join(first) };
      const stored = await findStored();
      return { outcome: stored === undefined ? start() : stored };
    });
    return outcome;
  }

  #outcomeOf<T extends Outcome>(seq: number, queue: string): Promise<T | null> {
    const outcome = this.#dispatcher.outcomeOf(seq, queue);
    this.#dispatcher.fill(queue);
    return outcome as Promise<T | null>;
  }

  async standBy(job: Job, forMs: number): Promise<void> {
    this.#jobs.standBy(job, keyOf(job.header), Date.now() + forMs);
    this.#arm();
  }

  async standDown(id: string): Promise<void> {
    this.#jobs.standDown(keyOf({ id }));
  }

  async addItems(batch: BatchSpec, offset: number, items: Uint8Array): Promise<BatchRow> {
    const parsed = JSON.parse(new TextDecoder().decode(items));
    return this.#publishAndRun(await this.#batches.addItems(batch, offset, parsed));
  }

  async cancel(batch: BatchSpec): Promise<BatchRow> {
    const spec = this.#batches.cancel(batch);
    this.#tryAgainNow(spec.id);
    return this.#publishAndRun(spec);
  }

  async retry(batch: BatchSpec): Promise<BatchRow> {
    return this.#mutex.run(batch.id, async () => {
      this.#arm();
      const spec = await this.#batches.retry(this.#open(), batch);
      this.#health.tryAgainNow();
      this.#tryAgainNow(spec.id);
      return this.#publishAndRun(spec);
    });
  }

  #tryAgainNow(queue: string): void {
    this.#jobs.makeDue(queue);
    this.#paused.resume(queue);
  }

  async watch(batchId: string, waitMs: number): Promise<Pause | undefined> {
    if (waitMs > 0) await this.#dispatcher.untilIdle(batchId, waitMs);
    return this.#paused.pauseOf(batchId);
  }

  async pauseOf(key: string): Promise<Pause | undefined> {
    const job = this.#jobs.withKey(key);
    return job && this.#paused.pauseOf(job.queue);
  }

  async pausedQueues(): Promise<PausedQueue[]> {
    return this.#jobs.queues().flatMap((queue) => {
      const pause = this.#paused.pauseOf(queue);
      if (!pause) return [];
      return { pause, waiting: this.#jobs.countIn(queue) + this.#backlog.countIn(queue) };
    });
  }

  async forget(request: Forgetting): Promise<Forgotten> {
    return forget(this.ctx.storage.sql, this.#backlog, this.#batches, request);
  }

  async forgetBatches(batches: ErasedGroup[]): Promise<void> {
    for (const batch of batches) this.#batches.forget(batch);
  }

  async awaitedPayloads(digests: string[]): Promise<string[]> {
    return awaitedPayloads(this.ctx.storage.sql, this.#backlog, digests);
  }

  /** Answering at all shows that the object can start and read its storage. */
  async ping(): Promise<void> {}

  async #publishAndRun(spec: BatchSpec): Promise<BatchRow> {
    this.#arm();
    const row = await this.#batches.send(this.#open(), spec);
    this.#dispatcher.fill(spec.id);
    return row;
  }

  /** Sets the watchdog. No reply leaves the object until this write and earlier ones are on disk. */
  #arm(): void {
    if (!this.#armed) void this.ctx.storage.setAlarm(Date.now() + WATCHDOG_MS);
    this.#armed = true;
  }

  /** Starts what a crash cut off. It awaits no job, since every other job would wait behind it. */
  override async alarm(): Promise<void> {
    this.#armed = false;
    try {
      const queues = new Set([...this.#jobs.queues(), ...this.#backlog.batches()]);
      const untidy =
        this.#batches.unsent().length > 0 ||
        this.#backlog.unsettled().length > 0 ||
        this.#committer.hasInterrupted();
      if (queues.size > 0 || untidy) this.#arm();
      for (const queue of queues) this.#dispatcher.fill(queue);
      if (untidy && !this.#tidying) this.ctx.waitUntil(this.#tidy());
    } catch (error) {
      // An alarm that throws is tried six more times, and then never again.
      logError("watchdog_failed", error);
      this.#arm();
    }
  }

  async #tidy(): Promise<void> {
    const unsent = this.#batches.unsent();
    const report = (error: unknown): void => logError("tidying_failed", error);
    this.#tidying = true;
    // Each by itself, so that a spec which D1 keeps refusing delays no other.
    for (const spec of unsent) await this.#publishAndRun(spec).catch(report);
    await this.#backlog.deleteRetired().catch(report);
    await this.#committer.cleanUpInterrupted().catch(report);
    this.#tidying = false;
  }
}
