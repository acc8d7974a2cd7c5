import pLimit from "p-limit";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { logError } from "../../core/log.ts";
import { defined } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import { SINK_KINDS } from "../../integrations/sinks.ts";
import { clamp } from "../../stats/numbers.ts";
import { findBatch } from "../../store/batches.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { batchView, evaluationView } from "../../store/history/views.ts";
import { recordAttempts, type SinkDeliveryRow, type SinkRow } from "../../store/sinks.ts";
import { openSecrets } from "../integration-settings.ts";

/** A Durable Object may have only six connections waiting for headers. */
const AT_ONCE = 5;
/** The pause after each failed attempt: about three days in all. */
const BACK_OFF_SECONDS = [1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
/** Standard Webhooks' way for a receiver to unsubscribe. */
const GONE = 410;

const TOO_MANY_REQUESTS = 429;
const UNAVAILABLE = 503;
/** In milliseconds. `unstated` is for a 429 that names no wait. */
const WAIT = { least: 1000, unstated: 5000, most: 86_400_000 };

const NO_ANSWER = { status: null, retryAfterMs: undefined };

type Attempt = Pick<SinkDeliveryRow, "seq" | "status" | "attempts" | "sent" | "dueAt" | "error"> & {
  gone?: boolean;
};

/** Shared by the deliveries of a round, so that one reply asking to wait stops them all. */
type Hold = Pick<SinkRow, "heldUntil">;

/**
 * Attempts each delivery and records how it went, and says whether any got through. A crash
 * before that is recorded only sends them again, under the same ids.
 */
export async function deliver(
  ctx: Context,
  sink: SinkRow,
  due: SinkDeliveryRow[],
): Promise<boolean> {
  const hold: Hold = { heldUntil: sink.heldUntil };
  const made = await pLimit(AT_ONCE).map(due, (delivery) => attempt(ctx, sink, delivery, hold));
  const attempts = made.filter((one) => one !== undefined);
  const at = now();
  const message = attempts.findLast(({ error }) => error !== null)?.error;
  const health = defined({
    lastDeliveredAt: attempts.some(({ status }) => status === "Delivered") ? at : undefined,
    lastError: message ? { message, at } : undefined,
    heldUntil: hold.heldUntil > sink.heldUntil ? Math.ceil(hold.heldUntil) : undefined,
    enabled: attempts.some(({ gone }) => gone) ? false : undefined,
  });
  const results = attempts.map(({ gone: _gone, ...result }) => ({ ...result, attemptedAt: at }));
  await recordAttempts(ctx, sink.id, results, health);
  return attempts.some(({ error }) => error === null);
}

/**
 * Sends those of a delivery's requests that are left. Undefined if the receiver has asked to wait.
 */
async function attempt(
  ctx: Context,
  sink: SinkRow,
  delivery: SinkDeliveryRow,
  hold: Hold,
): Promise<Attempt | undefined> {
  const isHeld = (): boolean => hold.heldUntil > sink.heldUntil;
  if (isHeld()) return undefined;
  const { seq, id, type, createdAt: timestamp, attempts, dueAt } = delivery;
  let { sent } = delivery;
  // Waiting is no failed attempt, and the delivery keeps its place at the head of the queue.
  const waiting = (error: string | null): Attempt => {
    return { seq, status: "Pending", attempts, sent, dueAt, error };
  };
  try {
    const data = await dataOf(ctx, sink, delivery);
    const options = { ...sink.config, ...(await openSecrets(ctx, sink)) };
    const requests = data
      ? SINK_KINDS[sink.kind].requests({ id, type, timestamp, data }, options)
      : [];
    for (const send of requests.slice(sent)) {
      if (isHeld()) return waiting(null);
      await send();
      sent++;
    }
    const status = data ? "Delivered" : "Skipped";
    return { seq, status, attempts: attempts + 1, sent, dueAt: Date.now(), error: null };
  } catch (fault) {
    const { status, retryAfterMs: asked } = fault instanceof OutboundError ? fault : NO_ANSWER;
    const wait = clamp(asked ?? WAIT.unstated, WAIT.least, WAIT.most);
    if (status === TOO_MANY_REQUESTS || (status === UNAVAILABLE && asked !== undefined)) {
      hold.heldUntil = Math.max(hold.heldUntil, Date.now() + wait);
      return waiting(`${describeFault(fault, sink)} Waiting ${Math.ceil(wait / 1000)} s.`);
    }
    // A receiver that has just taken a score is not dead, so its back-off starts again.
    const failures = sent > delivery.sent ? 0 : attempts;
    const pause = BACK_OFF_SECONDS[failures];
    // Spread out, so that what failed together does not come back together.
    const backOff = Math.round((pause ?? 0) * (1000 + Math.random() * 200));
    const gone = status === GONE;
    return {
      seq,
      status: pause === undefined ? "Failed" : "Pending",
      attempts: failures + 1,
      sent,
      dueAt: Date.now() + Math.max(backOff, asked === undefined ? 0 : wait),
      error: describeFault(fault, sink) + (gone ? " The sink has been disabled." : ""),
      gone,
    };
  }
}

/** What an event carries. Undefined if its record has since been withdrawn, erased or deleted. */
async function dataOf(
  ctx: Context,
  sink: SinkRow,
  delivery: SinkDeliveryRow,
): Promise<object | undefined> {
  const { type, about, data } = delivery;
  if (data) return data;
  if (type === "batch.done") {
    const batch = await findBatch(ctx, about);
    return batch && batchView(batch);
  }
  const row = await findEvaluation(ctx, about);
  // Erasure takes the metadata that says what to attach a score to.
  const stands =
    sink.targetKey === null
      ? row?.status !== "Withdrawn"
      : row?.status === "Submitted" && row.metadata[sink.targetKey] != null;
  return row && stands ? evaluationView(row) : undefined;
}

function describeFault(error: unknown, sink: SinkRow): string {
  if (error instanceof OutboundError || error instanceof AssayError) return error.message;
  logError("sending_failed", error, { sink: sink.name });
  return "Sending failed inside Assay or its storage. See the server's log.";
}
