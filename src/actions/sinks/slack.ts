import type { AlertReport } from "../../api/sinks.ts";
import { now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import type { Links } from "../../integrations/links.ts";
import type { Note } from "../../integrations/slack/blocks.ts";
import { BETWEEN_POSTS_MS, isTimeToPost, restedAfterPost } from "../../integrations/slack/pace.ts";
import { postToSlack } from "../../integrations/slack/post.ts";
import { attemptsAt, dueAlert, newestDelivery, recordDigest } from "../../store/history/digests.ts";
import {
  recordAttempts,
  releaseDeliveries,
  type SinkDeliveryRow,
  type SinkRow,
} from "../../store/sinks.ts";
import { openSecrets } from "../integration-settings.ts";
import { linksOf } from "./link-base.ts";
import { setbackOf } from "./setback.ts";
import { notesOnAlert, notesOnDigest } from "./slack-notes.ts";

interface Outcome {
  result: Partial<SinkDeliveryRow>;
  health: Partial<SinkRow>;
}

/** Posts at most one message: an alert, or else all that is due. Says whether it got through. */
export async function deliverToSlack(
  ctx: Context,
  sink: SinkRow,
  due: SinkDeliveryRow[],
): Promise<boolean> {
  const alert = await dueAlert(ctx, sink.id);
  const outcome = await (alert ? postAlert(ctx, sink, alert) : postDigest(ctx, sink, due));
  const isDelivered = outcome?.result.status === "Delivered";
  if (isDelivered) await releaseDeliveries(ctx, sink.id);
  return isDelivered;
}

async function postAlert(ctx: Context, sink: SinkRow, alert: SinkDeliveryRow): Promise<Outcome> {
  const outcome = await post(ctx, sink, alert.attempts, (links) =>
    notesOnAlert(ctx, alert.data as AlertReport, links),
  );
  await recordAttempts(ctx, sink.id, [{ seq: alert.seq, ...outcome.result }], outcome.health);
  return outcome;
}

async function postDigest(
  ctx: Context,
  sink: SinkRow,
  due: SinkDeliveryRow[],
): Promise<Outcome | undefined> {
  const newest = await newestDelivery(ctx, sink.id);
  const backlog = {
    oldestAt: Math.min(...due.map(({ createdAt }) => Date.parse(createdAt))),
    newestAt: Date.parse(newest.createdAt),
    hasMoreToCome: Boolean(newest.hasMoreToCome),
  };
  if (!isTimeToPost(backlog, sink.restedAt, Date.now())) return undefined;
  const digest = { sinkId: sink.id, lastSeq: newest.seq, dueBy: Date.now() };
  const attempts = await attemptsAt(ctx, digest);
  const outcome = await post(ctx, sink, attempts, (links) => notesOnDigest(ctx, digest, links));
  if (outcome.result.status === "Delivered") {
    outcome.health.restedAt = restedAfterPost(sink.restedAt, Date.now());
  }
  await recordDigest(ctx, digest, outcome.result, outcome.health);
  return outcome;
}

/** A message is written only now, so that it holds nothing that has been erased meanwhile. */
async function post(
  ctx: Context,
  sink: SinkRow,
  attempts: number,
  write: (links: Links) => Promise<Note[]>,
): Promise<Outcome> {
  const attemptedAt = now();
  try {
    const notes = await write(await linksOf(ctx, sink));
    const ended = { attempts: attempts + 1, attemptedAt, dueAt: Date.now(), error: null };
    if (notes.length === 0) return { result: { ...ended, status: "Skipped" }, health: {} };
    await postToSlack(await openSecrets(ctx, sink), notes);
    const health = { lastDeliveredAt: now(), heldUntil: Date.now() + BETWEEN_POSTS_MS };
    return { result: { ...ended, status: "Delivered" }, health };
  } catch (fault) {
    const setback = setbackOf(fault, sink, attempts);
    const { error } = setback;
    const lastError = { message: error, at: now() };
    if ("heldUntil" in setback) {
      return {
        result: { error, attemptedAt },
        health: { lastError, heldUntil: setback.heldUntil },
      };
    }
    const { gone, ...result } = setback;
    const heldUntil = Date.now() + BETWEEN_POSTS_MS;
    const health = { lastError, heldUntil, ...(gone && { enabled: false }) };
    return { result: { ...result, attemptedAt }, health };
  }
}
