import { DurableObject } from "cloudflare:workers";
import { SYSTEM } from "../core/caller.ts";
import { logError } from "../core/log.ts";
import type { Context } from "../engine/context.ts";
import type { ErasedGroup, Forgetting, Forgotten, HeldLane, Job } from "../engine/job.ts";
import { pendingRow } from "../engine/rows.ts";
import { HealthBook } from "../models/health.ts";
import type { Pause } from "../models/persistence.ts";
import type { BatchOrder, BatchRow } from "../store/batches.ts";
import type { EvaluationRow } from "../store/history/evaluations.ts";
import { findByIdempotencyKey } from "../store/history/evaluations.ts";
import { BatchBook } from "./batch-book.ts";
import { type Env, openContext } from "./bindings.ts";
import { Committer } from "./committer.ts";
import { Dispatcher } from "./dispatcher.ts";
import { awaitedPayloads, forgetJobs } from "./forgetting.ts";
import { Holds } from "./holds.ts";
import { backgroundLane, WAITED_LANE } from "./lanes.ts";
import { keyOf, Ledger } from "./ledger.ts";
import { relayNamed } from "./relay.ts";
import { Runner } from "./runner.ts";
import { Slots } from "./slots.ts";
import { Turns } from "./turns.ts";

const WATCHDOG_MS = 2000;

/** One shard of durable work. What it has accepted it finishes, whatever happens meanwhile. */
export class Coordinator extends DurableObject<Env> {
  readonly #open = (): Context => openContext(this.env, this.ctx, SYSTEM);
  readonly #ledger = new Ledger(this.ctx.storage.sql);
  readonly #batches = new BatchBook(this.ctx.storage, this.#ledger);
  readonly #committer = new Committer(this.ctx.storage.sql, this.#open);
  readonly #turns = new Turns();
  readonly #holds = new Holds();
  readonly #health = new HealthBook({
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
    const parts = { ledger: this.#ledger, batches: this.#batches, committer: this.#committer };
    const runner = new Runner({ ...parts, slots, health: this.#health, open: this.#open });
    this.#dispatcher = new Dispatcher({ ...parts, runner, holds: this.#holds }, (work) =>
      state.waitUntil(work),
    );
  }

  async submit(job: Job, wait: boolean): Promise<EvaluationRow> {
    const key = job.occasion.idempotencyKey;
    if (!key) return this.#accept(job, wait);
    // Wrapped, so that a repeat's turn comes once the first is accepted, not once it is judged.
    const { outcome } = await this.#turns.take(key, async () => {
      const held = this.#ledger.withKey(key);
      if (!held) {
        const stored = await findByIdempotencyKey(this.#open(), key);
        return { outcome: stored ?? this.#accept(job, wait) };
      }
      const first = pendingRow(JSON.parse(held.body));
      if (!wait || first.requestHash !== job.occasion.requestHash) return { outcome: first };
      const outcome = this.#dispatcher.outcomeOf(held.seq, held.lane).then((row) => row ?? first);
      this.#dispatcher.fill(held.lane);
      return { outcome };
    });
    return outcome;
  }

  async #accept(job: Job, wait: boolean): Promise<EvaluationRow> {
    const lane = wait ? WAITED_LANE : backgroundLane(job);
    // A key costs a row of its index, and only a job that may be paused is looked up without one.
    const key = wait ? job.occasion.idempotencyKey : keyOf(job.occasion);
    const seq = this.#ledger.add(lane, job, key);
    this.#arm();
    const outcome = wait && seq !== undefined ? this.#dispatcher.outcomeOf(seq, lane) : null;
    this.#dispatcher.fill(lane);
    return (await outcome) ?? pendingRow(job);
  }

  async standBy(job: Job, forMs: number): Promise<void> {
    this.#ledger.standBy(job, keyOf(job.occasion), Date.now() + forMs);
    this.#arm();
  }

  async standDown(id: string): Promise<void> {
    this.#ledger.standDown(keyOf({ id }));
  }

  /** Items come as UTF-8 JSON, since objects could double in size and pass the limit of a call. */
  async addItems(batch: BatchOrder, offset: number, items: Uint8Array): Promise<BatchRow> {
    const parsed = JSON.parse(new TextDecoder().decode(items));
    return this.#announce(this.#batches.addItems(batch, offset, parsed));
  }

  async cancel(batch: BatchOrder): Promise<BatchRow> {
    const order = this.#batches.cancel(batch);
    this.#stopWaiting(order.id);
    return this.#announce(order);
  }

  async retry(batch: BatchOrder): Promise<BatchRow> {
    return this.#turns.take(batch.id, async () => {
      const order = await this.#batches.retry(this.#open(), batch, () => this.#arm());
      this.#health.tryAgainNow();
      this.#stopWaiting(order.id);
      return this.#announce(order);
    });
  }

  #stopWaiting(lane: string): void {
    this.#ledger.hasten(lane);
    this.#holds.release(lane);
  }

  async watch(batchId: string, waitMs: number): Promise<Pause | undefined> {
    if (waitMs > 0) await this.#dispatcher.quiet(batchId, waitMs);
    return this.#holds.pauseOf(batchId);
  }

  async pauseOf(key: string): Promise<Pause | undefined> {
    const job = this.#ledger.withKey(key);
    return job && this.#holds.pauseOf(job.lane);
  }

  async held(): Promise<HeldLane[]> {
    return this.#ledger.lanes().flatMap((lane) => {
      const pause = this.#holds.pauseOf(lane);
      return pause ? { pause, waiting: this.#ledger.countIn(lane) } : [];
    });
  }

  async forget(request: Forgetting): Promise<Forgotten> {
    return forgetJobs(this.ctx.storage.sql, request);
  }

  async forgetBatches(batches: ErasedGroup[]): Promise<void> {
    for (const batch of batches) this.#batches.forget(batch);
  }

  async awaitedPayloads(digests: string[]): Promise<string[]> {
    return awaitedPayloads(this.ctx.storage.sql, digests);
  }

  /** Answering at all shows that the object can start and read its storage. */
  async ping(): Promise<void> {}

  async #announce(order: BatchOrder): Promise<BatchRow> {
    this.#arm();
    const row = await this.#batches.send(this.#open(), order);
    this.#dispatcher.fill(order.id);
    return row;
  }

  /** No reply leaves the object until this write, and those before it, are on disk. */
  #arm(): void {
    if (!this.#armed) void this.ctx.storage.setAlarm(Date.now() + WATCHDOG_MS);
    this.#armed = true;
  }

  /** Only a watchdog. Were it to await a job, every other job would wait behind that one. */
  override async alarm(): Promise<void> {
    this.#armed = false;
    try {
      const lanes = this.#ledger.lanes();
      const untidy = this.#batches.unsent().length > 0 || this.#committer.hasStrays();
      if (lanes.length > 0 || untidy) this.#arm();
      for (const lane of lanes) this.#dispatcher.fill(lane);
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
    // Each by itself, so that an order which D1 keeps refusing holds up no other.
    for (const order of unsent) await this.#announce(order).catch(report);
    await this.#committer.removeStrays().catch(report);
    this.#tidying = false;
  }
}
