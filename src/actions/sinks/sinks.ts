import type { Page, PageQuery } from "../../api/common.ts";
import type { Changes, Removed, Requeue, Requeued, Rotation } from "../../api/integrations.ts";
import {
  type Sink,
  type SinkConfig,
  type SinkDelivery,
  type SinkDeliveryQuery,
  type SinkKindName,
  SinkOptions,
  SinkRequest,
} from "../../api/sinks.ts";
import { invalid, type Problem } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import type { Context } from "../../engine/context.ts";
import { findRubric } from "../../engine/refs.ts";
import { SINK_KINDS } from "../../integrations/sinks.ts";
import { dropMarks } from "../../store/history/alerts.ts";
import { mapPage } from "../../store/paging.ts";
import {
  countDeliveries,
  deliveryPage,
  dropSink,
  insertSink,
  patchSink,
  releaseDeliveries,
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
  standingError,
  withChanges,
} from "../integration-settings.ts";
import { linkBaseOf, originToKeep } from "./link-base.ts";

/** `address` is the request's own, from which links in the sink's messages get theirs. */
export async function createSink(
  ctx: Context,
  request: SinkRequest,
  address: string,
): Promise<Sink> {
  const { name, kind, enabled } = request;
  const row = {
    id: newId(),
    name,
    kind,
    enabled,
    targetKey: SINK_KINDS[kind].targetKey ?? null,
    config: await sinkConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret: request[secretFieldOf(kind)] })),
    heldUntil: 0,
    restedAt: 0,
    origin: await originToKeep(ctx, address),
    alertSince: null,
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

export async function updateSink(
  ctx: Context,
  name: string,
  changes: Changes,
  address: string,
): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const { kind, enabled, config, targetKey } = row;
  const secretField = secretFieldOf(kind);
  const secrets = await secretsToKeep(ctx, row);
  const current = { ...config, name, kind, enabled, [secretField]: secrets.secret };
  const request = withChanges(SinkRequest, current, changes, secretField);
  const hasMoved = request.url !== current.url;
  if (targetKey !== null && hasMoved) requireKeyAgain(changes, "secret");
  const changed = {
    enabled: request.enabled,
    config: await sinkConfig(ctx, request, config),
    ...(await sealSecrets(ctx, { secret: request[secretField] }, { row, secrets })),
    origin: await originToKeep(ctx, address),
    ...(hasMoved && { heldUntil: 0 }),
    ...(!request.alert && { alertSince: null }),
  };
  await startDelivering(ctx, row.id);
  const updated = await patchSink(ctx, row, changed, "sink.update", {
    fields: Object.keys(changes),
  });
  if (hasMoved) await releaseDeliveries(ctx, row.id);
  if (config.alert && !request.alert) await dropMarks(ctx, row.id);
  return sinkView(ctx, updated);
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

/** Whoever knows a Slack webhook's address can post to its channel. */
export function secretFieldOf(kind: SinkKindName): "url" | "secret" {
  return kind === "slack" ? "url" : "secret";
}

function secretProblems({ kind, secret }: Pick<SinkRequest, "kind" | "secret">): Problem[] {
  const problem = (message?: string): Problem[] => (message ? [{ path: "secret", message }] : []);
  if (secretFieldOf(kind) === "url") {
    return problem(
      secret && "A Slack sink's only secret is its address. Give that as url (--url).",
    );
  }
  if (secret === undefined) return problem(`The kind ${kind} needs it.`);
  return problem(SINK_KINDS[kind].checkSecret?.(secret));
}

/** What is stored of a request, its secret aside. Rubrics become keys, which triggers compare. */
async function sinkConfig(
  ctx: Context,
  request: SinkRequest,
  before?: SinkConfig,
): Promise<SinkConfig> {
  const { name: _name, kind, secret: _secret, enabled: _enabled, ...config } = request;
  const problems = [
    ...secretProblems(request),
    ...optionProblems(request, Object.keys(SinkOptions.shape), SINK_KINDS[kind]),
  ];
  if (config.events?.length === 0 && !config.alert) {
    problems.push({ path: "events", message: "Choose at least one event, or set an alert." });
  }
  if (problems.length > 0) throw invalid("invalid_request", "The sink", problems);
  if (secretFieldOf(kind) === "url") delete config.url;
  // A source that has been deleted since must not stand in the way of an unrelated change.
  const added = (config.sources ?? []).filter((name) => !before?.sources?.includes(name));
  await Promise.all(added.map((name) => requireSource(ctx, name)));
  if (!config.rubrics) return config;
  const named = await Promise.all(config.rubrics.map((ref) => findRubric(ctx, ref)));
  return { ...config, rubrics: named.map(({ rubric }) => rubric.key) };
}

async function sinkView(ctx: Context, sink: SinkRow): Promise<Sink> {
  const { id, name, kind, enabled, config, lastDeliveredAt, lastError, createdAt, updatedAt } =
    sink;
  const counts = await countDeliveries(ctx, id);
  const hasLinks = kind === "slack" || config.alert !== undefined;
  return {
    id,
    name,
    kind,
    enabled,
    ...config,
    ...(hasLinks && { linksTo: await linkBaseOf(ctx, sink) }),
    ...(sink.alertSince && { firingSince: sink.alertSince }),
    previousSecretUntil: rotationEnd(sink),
    counts,
    lastDeliveredAt,
    lastError: standingError(lastError, counts.failed, lastDeliveredAt),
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
