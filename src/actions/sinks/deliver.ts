import pLimit from "p-limit";
import type { AlertReport } from "../../api/sinks.ts";
import { now } from "../../core/ids.ts";
import { defined } from "../../core/values.ts";
import type { Context } from "../../engine/context.ts";
import { FORWARDERS } from "../../integrations/sinks.ts";
import { alertData } from "../../integrations/tallies.ts";
import { findBatch } from "../../store/batches.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { batchView, evaluationView } from "../../store/history/views.ts";
import { recordAttempts, type SinkDeliveryRow, type SinkRow } from "../../store/sinks.ts";
import { openSecrets } from "../integration-settings.ts";
import { linksOf } from "./link-base.ts";
import { setbackOf } from "./setback.ts";
import { deliverToSlack } from "./slack.ts";

/** A Durable Object may have only six connections waiting for headers. */
const AT_ONCE = 5;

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
  const { kind } = sink;
  if (kind === "slack") return deliverToSlack(ctx, sink, due);
  const hold: Hold = { heldUntil: sink.heldUntil };
  const made = await pLimit(AT_ONCE).map(due, (delivery) =>
    attempt(ctx, { ...sink, kind }, delivery, hold),
  );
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
  sink: SinkRow & { kind: keyof typeof FORWARDERS },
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
      ? FORWARDERS[sink.kind].requests({ id, type, timestamp, data }, options)
      : [];
    for (const send of requests.slice(sent)) {
      if (isHeld()) return waiting(null);
      await send();
      sent++;
    }
    const status = data ? "Delivered" : "Skipped";
    return { seq, status, attempts: attempts + 1, sent, dueAt: Date.now(), error: null };
  } catch (fault) {
    // A receiver that has just taken a score is not dead, so its back-off starts again.
    const setback = setbackOf(fault, sink, sent > delivery.sent ? 0 : attempts);
    if (!("heldUntil" in setback)) return { seq, sent, ...setback };
    hold.heldUntil = Math.max(hold.heldUntil, setback.heldUntil);
    return waiting(setback.error);
  }
}

/** What an event carries. Undefined if its record has since been withdrawn, erased or deleted. */
async function dataOf(
  ctx: Context,
  sink: SinkRow,
  delivery: SinkDeliveryRow,
): Promise<object | undefined> {
  const { type, about, data } = delivery;
  if (type.startsWith("alert.")) return alertData(data as AlertReport, await linksOf(ctx, sink));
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
