import { sum } from "simple-statistics";
import type { Paused, Pauses } from "../../api/models.ts";
import { HOUR_MS } from "../../core/periods.ts";
import { numberFrom } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import type { Secrets } from "../../models/endpoint.ts";
import type { Pause } from "../../models/retries.ts";
import type { BatchRow } from "../../store/batches.ts";

const DEFAULT_HOURS = 24;
const MOST_HOURS = 24 * 365;

/** The models that background work is waiting for. Each coordinator finds a pause for itself. */
export async function listPauses(ctx: Context): Promise<Pauses> {
  const held = (await ctx.jobs.pausedQueues()).toSorted((a, b) => a.pause.since - b.pause.since);
  const byModel = Map.groupBy(held, ({ pause }) => pause.model);
  const items = [...byModel.values()].flatMap((queues) =>
    queues.slice(0, 1).map(({ pause }) => ({
      ...pausedView(ctx, pause),
      waiting: sum(queues.map(({ waiting }) => waiting)),
    })),
  );
  return { items };
}

/** How long background work waits for a model before it fails. */
export function longestPauseMs(secrets: Secrets): number {
  const hours = numberFrom(secrets.ASSAY_PAUSE_HOURS) ?? -1;
  return Math.min(hours < 0 ? DEFAULT_HOURS : hours, MOST_HOURS) * HOUR_MS;
}

function pausedView({ secrets }: Context, pause: Pause): Paused {
  const iso = (time: number): string => new Date(time).toISOString();
  return {
    model: pause.model,
    reason: pause.trouble,
    message: pause.message,
    since: iso(pause.since),
    nextAttemptAt: iso(Math.max(pause.until, Date.now())),
    failsAt: iso(pause.since + longestPauseMs(secrets)),
  };
}

/** The `paused` field of a reply. A coordinator that is restarting does not fail a read. */
export async function pausedField(
  ctx: Context,
  asked: Promise<Pause | undefined>,
): Promise<{ paused?: Paused }> {
  const pause = await asked.catch(() => undefined);
  return pause ? { paused: pausedView(ctx, pause) } : {};
}

/** The `paused` field of whatever is made of these batches. */
export async function pausedAmong(ctx: Context, batches: BatchRow[]): Promise<{ paused?: Paused }> {
  const running = batches.filter(({ status }) => status === "Running");
  const fields = await Promise.all(running.map((one) => pausedField(ctx, ctx.jobs.watch(one, 0))));
  return fields.find(({ paused }) => paused) ?? {};
}
