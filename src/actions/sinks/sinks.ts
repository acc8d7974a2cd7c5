import type { Page, PageQuery } from "../../api/common.ts";
import type { Changes, Removed, Requeue, Requeued, Rotation } from "../../api/integrations.ts";
import {
  type Sink,
  type SinkConfig,
  type SinkDelivery,
  type SinkDeliveryQuery,
  SinkOptions,
  SinkRequest,
} from "../../api/sinks.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { SINK_KINDS } from "../../integrations/sinks.ts";
import { mapPage } from "../../store/paging.ts";
import {
  countDeliveries,
  deliveryPage,
  dropSink,
  insertSink,
  patchSink,
  requeueDeliveries,
  requireSink,
  type SinkDeliveryRow,
  type SinkRow,
  sinkPage,
} from "../../store/sinks.ts";
import { requireSource } from "../../store/sources.ts";
import {
  nameTaken,
  optionProblems,
  requireKeyAgain,
  rotateSecrets,
  rotationEnd,
  sealSecrets,
  secretsToKeep,
  withChanges,
} from "../integration-settings.ts";

export async function createSink(ctx: Context, request: SinkRequest): Promise<Sink> {
  const { name, kind, enabled, secret } = request;
  const row = {
    id: newId(),
    name,
    kind,
    enabled,
    targetKey: SINK_KINDS[kind].targetKey ?? null,
    config: await sinkConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret })),
    heldUntil: 0,
    lastDeliveredAt: null,
    lastError: null,
    createdAt: now(),
    updatedAt: now(),
  };
  await startDelivering(ctx, row.id);
  if (!(await insertSink(ctx, row))) throw nameTaken("sink", name);
  return sinkView(ctx, row);
}

export async function getSink(ctx: Context, name: string): Promise<Sink> {
  return sinkView(ctx, await requireSink(ctx, name));
}

export async function listSinks(ctx: Context, query: PageQuery): Promise<Page<Sink>> {
  return mapPage(await sinkPage(ctx, query), (row) => sinkView(ctx, row));
}

export async function updateSink(ctx: Context, name: string, changes: Changes): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const secrets = await secretsToKeep(ctx, row);
  const current = { name, kind: row.kind, enabled: row.enabled, secret: secrets.secret };
  const request = withChanges(SinkRequest, { ...row.config, ...current }, changes);
  if (row.kind !== "webhook" && request.url !== row.config.url) requireKeyAgain(changes, "secret");
  const changed = {
    enabled: request.enabled,
    heldUntil: request.url === row.config.url ? row.heldUntil : 0,
    config: await sinkConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret: request.secret }, { row, secrets })),
  };
  await startDelivering(ctx, row.id);
  const details = { fields: Object.keys(changes) };
  return sinkView(ctx, await patchSink(ctx, row, changed, "sink.update", details));
}

/** Until the old secret expires, a webhook's messages are signed with both. */
export async function rotateSink(ctx: Context, name: string, rotation: Rotation): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const sealed = await rotateSecrets(ctx, row, rotation);
  const details = { graceHours: rotation.graceHours };
  return sinkView(ctx, await patchSink(ctx, row, sealed, "sink.rotate", details));
}

/** Also deletes its deliveries, sent or not. */
export async function deleteSink(ctx: Context, name: string): Promise<Removed> {
  const row = await requireSink(ctx, name);
  await dropSink(ctx, row);
  return { id: row.id, deleted: true };
}

/**
 * Call before storing the sink, so that no crash can leave a sink whose deliveries nobody sends.
 */
async function startDelivering(ctx: Context, sinkId: string): Promise<void> {
  await Promise.all([ctx.traffic.wakeCourier(sinkId), ctx.scheduler.start()]);
}

function secretProblems({ kind, secret }: Pick<SinkRequest, "kind" | "secret">): Problem[] {
  const message = SINK_KINDS[kind].checkSecret?.(secret);
  return message ? [{ path: "secret", message }] : [];
}

/** What is stored of a request, its secret aside. Rubrics become keys, which triggers compare. */
async function sinkConfig(ctx: Context, request: SinkRequest): Promise<SinkConfig> {
  const { name: _name, kind, secret: _secret, enabled: _enabled, ...config } = request;
  const problems = [
    ...secretProblems(request),
    ...optionProblems(request, Object.keys(SinkOptions.shape), SINK_KINDS[kind]),
  ];
  if (problems.length > 0) throw invalid("invalid_request", "The sink", problems);
  await Promise.all((config.sources ?? []).map((name) => requireSource(ctx, name)));
  if (!config.rubrics) return config;
  const named = await Promise.all(config.rubrics.map((ref) => findRubric(ctx, ref)));
  return { ...config, rubrics: named.map(({ rubric }) => rubric.key) };
}

async function sinkView(ctx: Context, sink: SinkRow): Promise<Sink> {
  const { id, name, kind, enabled, config, lastDeliveredAt, lastError, createdAt, updatedAt } =
    sink;
  return {
    id,
    name,
    kind,
    enabled,
    ...config,
    previousSecretUntil: rotationEnd(sink),
    counts: await countDeliveries(ctx, id),
    lastDeliveredAt,
    lastError,
    createdAt,
    updatedAt,
  };
}

/** Newest first. */
export async function listSinkDeliveries(
  ctx: Context,
  name: string,
  query: SinkDeliveryQuery,
): Promise<Page<SinkDelivery>> {
  const { id, heldUntil } = await requireSink(ctx, name);
  return mapPage(await deliveryPage(ctx, id, query), (row) => deliveryView(row, heldUntil));
}

/** Sends Failed deliveries again, and Pending ones without waiting for their next attempt. */
export async function retryDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const { id } = await requireSink(ctx, name);
  const queued = await requeueDeliveries(ctx, id, ids);
  await ctx.traffic.wakeCourier(id);
  return { queued };
}

function deliveryView(row: SinkDeliveryRow, heldUntil: number): SinkDelivery {
  const { id, type, about, status, attempts, error, createdAt, attemptedAt, dueAt } = row;
  const due = new Date(Math.max(dueAt || Date.parse(createdAt), heldUntil)).toISOString();
  const nextAttemptAt = status === "Pending" ? due : null;
  return { id, type, about, status, attempts, error, createdAt, attemptedAt, nextAttemptAt };
}
