import { and, eq } from "drizzle-orm";
import pLimit from "p-limit";
import { AssayError } from "../../core/errors.ts";
import { now } from "../../core/ids.ts";
import { logError } from "../../core/log.ts";
import { defined } from "../../core/values.ts";
import { OutboundError } from "../../integrations/outbound.ts";
import { SINK_KINDS } from "../../integrations/sinks/registry.ts";
import { findBatch } from "../../store/batches.ts";
import { findEvaluation } from "../../store/evaluations.ts";
import { withRetries } from "../../store/retry.ts";
import {
  type SinkDeliveryRow,
  type SinkRow,
  sinkDeliveries,
  sinks,
} from "../../store/tables/traffic.ts";
import { batchView, evaluationView } from "../../store/views.ts";
import type { Context } from "../context.ts";
import { openSecrets } from "./configuration.ts";

/** An object may have six connections waiting for headers. */
const AT_ONCE = 5;
/** The pause after each failed attempt: about three days in all. */
const BACK_OFF_SECONDS = [1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
/** Standard Webhooks' way for a receiver to unsubscribe. */
const GONE = 410;

interface Attempt extends Pick<SinkDeliveryRow, "seq" | "status" | "attempts" | "dueAt" | "error"> {
  gone?: boolean;
}

/** Undefined when what the event told of no longer stands. */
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

async function attempt(ctx: Context, sink: SinkRow, delivery: SinkDeliveryRow): Promise<Attempt> {
  const { seq, id, type, createdAt: timestamp } = delivery;
  const made = { seq, attempts: delivery.attempts + 1 };
  try {
    const data = await dataOf(ctx, sink, delivery);
    const options = { ...sink.config, ...(await openSecrets(ctx, sink)) };
    if (data) await SINK_KINDS[sink.kind].send({ id, type, timestamp, data }, options);
    return { ...made, status: data ? "Delivered" : "Skipped", dueAt: Date.now(), error: null };
  } catch (fault) {
    const pause = BACK_OFF_SECONDS[delivery.attempts];
    // Spread out, so that what failed together does not come back together.
    const dueAt = Date.now() + Math.round((pause ?? 0) * (1000 + Math.random() * 200));
    const gone = fault instanceof OutboundError && fault.status === GONE;
    const error = describeFault(fault, sink) + (gone ? " The sink has been disabled." : "");
    return { ...made, status: pause === undefined ? "Failed" : "Pending", dueAt, error, gone };
  }
}

/**
 * Attempts each delivery and records how it went, and says whether any got through. A crash
 * before the record only sends them again, under the same ids.
 */
export async function deliver(
  ctx: Context,
  sink: SinkRow,
  due: SinkDeliveryRow[],
): Promise<boolean> {
  const attempts = await pLimit(AT_ONCE).map(due, (delivery) => attempt(ctx, sink, delivery));
  const at = now();
  const message = attempts.findLast(({ error }) => error !== null)?.error;
  const health = defined({
    lastDeliveredAt: attempts.some(({ status }) => status === "Delivered") ? at : undefined,
    lastError: message ? { message, at } : undefined,
    enabled: attempts.some(({ gone }) => gone) ? false : undefined,
  });
  const { db } = ctx;
  const records = attempts.map(({ seq, gone: _gone, ...result }) =>
    db
      .update(sinkDeliveries)
      .set({ ...result, attemptedAt: at })
      .where(and(eq(sinkDeliveries.seq, seq), eq(sinkDeliveries.sinkId, sink.id))),
  );
  const isNews = Object.keys(health).length > 0;
  const summary = isNews ? [db.update(sinks).set(health).where(eq(sinks.id, sink.id))] : [];
  await withRetries(() => ctx.transact([...records, ...summary]));
  return attempts.some(({ error }) => error === null);
}
