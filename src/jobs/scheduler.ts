import { DurableObject } from "cloudflare:workers";
import pLimit from "p-limit";
import { takeTurn } from "../actions/health.ts";
import { SYSTEM } from "../core/caller.ts";
import { logError } from "../core/log.ts";
import { type Env, openContext } from "./bindings.ts";
import { nextChoreDay, takeChoreStep } from "./chores.ts";

/** Each duty's step gives the time at which its next step is due, or null when none is. */
const DUTIES = {
  turn: { step: takeTurn, retryMs: 10_000 },
  chores: { step: takeChoreStep, retryMs: 60_000 },
};
type Duty = keyof typeof DUTIES;
const DUTY_NAMES = Object.keys(DUTIES) as Duty[];

/** While a step runs, the alarm keeps the object awake, and notices a crash. */
const WATCHDOG_MS = 10_000;
const LONGEST_STEP_MS = 900_000;

/**
 * The one object that does the daily chores and takes erasure's turns, so that no two turns rewrite
 * the same R2 object at once. A cron trigger would not fire on a local server.
 */
export class Scheduler extends DurableObject<Env> {
  readonly #kv = this.ctx.storage.kv;
  readonly #oneTurnAtATime = pLimit(1);
  readonly #runningSince = new Map<Duty, number>();

  start(): Promise<void> {
    return this.#arm();
  }

  work(): Promise<number | null> {
    return this.#oneTurnAtATime(() => this.#takeStep("turn"));
  }

  /** Starts each step that is due and awaits none, so that a slow duty cannot hold up the other. */
  override async alarm(): Promise<void> {
    // 0.1.0 stored no time for the chores: its alarm was that time.
    if (this.#dueAt("chores") === undefined) this.#setDueAt("chores", Date.now());
    for (const duty of DUTY_NAMES) {
      const since = this.#runningSince.get(duty);
      if (since === undefined) {
        if ((this.#dueAt(duty) ?? Infinity) > Date.now()) continue;
        const step = duty === "turn" ? this.work() : this.#takeStep(duty);
        this.ctx.waitUntil(step.catch((error) => logError("scheduler_failed", error, { duty })));
      } else if (Date.now() - since > LONGEST_STEP_MS) {
        // Only a restart ends a step that hangs. The platform then runs this alarm again.
        this.ctx.abort(`The scheduler's ${duty} step hung.`);
      }
    }
    await this.#arm();
  }

  async #takeStep(duty: Duty): Promise<number | null> {
    const { step, retryMs } = DUTIES[duty];
    this.#runningSince.set(duty, Date.now());
    try {
      // Stored first, so that a step which fails or is cut off is followed by another.
      this.#setDueAt(duty, Date.now() + retryMs);
      await this.#arm();
      const ctx = openContext(this.env, this.ctx, SYSTEM);
      const dueAt = await step(ctx, this.#kv);
      this.#setDueAt(duty, dueAt);
      return dueAt;
    } finally {
      this.#runningSince.delete(duty);
      await this.#arm();
    }
  }

  async #arm(): Promise<void> {
    const { storage } = this.ctx;
    if (this.#dueAt("chores") === undefined) {
      this.#setDueAt("chores", (await storage.getAlarm()) ?? nextChoreDay());
    }
    const times = DUTY_NAMES.map((duty) =>
      this.#runningSince.has(duty) ? Date.now() + WATCHDOG_MS : (this.#dueAt(duty) ?? Infinity),
    );
    await storage.setAlarm(Math.max(Math.min(...times), Date.now() + 1));
  }

  #dueAt(duty: Duty): number | null | undefined {
    return this.#kv.get(`${duty} due`);
  }

  #setDueAt(duty: Duty, time: number | null): void {
    this.#kv.put(`${duty} due`, time);
  }
}

/**
 * 0.1.0 erased in an object of this class, whose alarm may still be set. Nothing binds the class,
 * but it stays: Cloudflare can refuse to delete one in the deployment that removes its binding.
 */
export class Eraser extends DurableObject<Env> {
  override async alarm(): Promise<void> {
    await openContext(this.env, this.ctx, SYSTEM).scheduler.work();
  }
}
