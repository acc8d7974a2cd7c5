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
import { SINK_KINDS } from "../../integrations/sinks/registry.ts";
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
  // First, so that no crash can leave a sink that nobody serves.
  await Promise.all([ctx.traffic.wakeCourier(row.id), ctx.scheduler.start()]);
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
  // First, so that no crash can leave a sink that nobody serves.
  await Promise.all([ctx.traffic.wakeCourier(row.id), ctx.scheduler.start()]);
  const updated = await patchSink(ctx, row, changed, "sink.update", {
    fields: Object.keys(changes),
  });
  return sinkView(ctx, updated);
}

/** Until the old secret ends, a webhook's messages are signed with both. */
export async function rotateSink(ctx: Context, name: string, rotation: Rotation): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const sealed = await rotateSecrets(ctx, row, rotation);
  const details = { graceHours: rotation.graceHours };
  return sinkView(ctx, await patchSink(ctx, row, sealed, "sink.rotate", details));
}

/** Its deliveries go with it, sent or not. */
export async function deleteSink(ctx: Context, name: string): Promise<Removed> {
  const row = await requireSink(ctx, name);
  await dropSink(ctx, row);
  return { id: row.id, deleted: true };
}

function deliveryView(row: SinkDeliveryRow, heldUntil: number): SinkDelivery {
  const { id, type, about, status, attempts, error, createdAt, attemptedAt, dueAt } = row;
  const due = new Date(Math.max(dueAt || Date.parse(createdAt), heldUntil)).toISOString();
  const nextAttemptAt = status === "Pending" ? due : null;
  return { id, type, about, status, attempts, error, createdAt, attemptedAt, nextAttemptAt };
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

/** Sends now what has been given up, or is waiting out its back-off or the receiver's wait. */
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
