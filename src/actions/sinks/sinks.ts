import { and, desc, eq, gt, inArray, lt } from "drizzle-orm";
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
import { audited } from "../../store/audit.ts";
import { db, transact } from "../../store/connection.ts";
import { listed } from "../../store/lists.ts";
import { nameCursor, nameIn, numberIn, toPage } from "../../store/paging.ts";
import { countDeliveries, deliveriesOf, requireSink } from "../../store/sinks.ts";
import { requireSource } from "../../store/sources.ts";
import {
  type SinkDeliveryRow,
  type SinkRow,
  sinkDeliveries,
  sinks,
} from "../../store/tables/traffic.ts";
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
  const [inserted] = await transact(ctx, [
    db(ctx).insert(sinks).values(row).onConflictDoNothing(),
    audited(ctx, "sink.create", name, { kind }, { onlyIfChanged: true }),
  ]);
  if (!inserted?.meta.changes) throw nameTaken("sink", name);
  return sinkView(ctx, row);
}

export async function getSink(ctx: Context, name: string): Promise<Sink> {
  return sinkView(ctx, await requireSink(ctx, name));
}

export async function listSinks(ctx: Context, { limit, cursor }: PageQuery): Promise<Page<Sink>> {
  const rows = await db(ctx)
    .select()
    .from(sinks)
    .where(gt(sinks.name, nameIn("sinks", cursor)))
    .orderBy(sinks.name)
    .limit(limit + 1);
  const page = toPage(
    rows,
    limit,
    ({ name }) => nameCursor("sinks", name),
    (row) => sinkView(ctx, row),
  );
  return { ...page, items: await Promise.all(page.items) };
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
    updatedAt: now(),
  };
  // First, so that no crash can leave a sink that nobody serves.
  await Promise.all([ctx.traffic.wakeCourier(row.id), ctx.scheduler.start()]);
  await transact(ctx, [
    db(ctx).update(sinks).set(changed).where(eq(sinks.id, row.id)),
    audited(ctx, "sink.update", name, { fields: Object.keys(changes) }),
  ]);
  return sinkView(ctx, { ...row, ...changed });
}

/** Until the old secret ends, a webhook's messages are signed with both. */
export async function rotateSink(ctx: Context, name: string, rotation: Rotation): Promise<Sink> {
  const row = await requireSink(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const changed = { ...(await rotateSecrets(ctx, row, rotation)), updatedAt: now() };
  await transact(ctx, [
    db(ctx).update(sinks).set(changed).where(eq(sinks.id, row.id)),
    audited(ctx, "sink.rotate", name, { graceHours: rotation.graceHours }),
  ]);
  return sinkView(ctx, { ...row, ...changed });
}

/** Its deliveries go with it, sent or not. */
export async function deleteSink(ctx: Context, name: string): Promise<Removed> {
  const { id } = await requireSink(ctx, name);
  await transact(ctx, [
    db(ctx).delete(sinks).where(eq(sinks.id, id)),
    audited(ctx, "sink.delete", name),
  ]);
  return { id, deleted: true };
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
  { status, limit, cursor }: SinkDeliveryQuery,
): Promise<Page<SinkDelivery>> {
  const { id, heldUntil } = await requireSink(ctx, name);
  const before = lt(sinkDeliveries.seq, numberIn(cursor) ?? Number.MAX_SAFE_INTEGER);
  const rows = await db(ctx)
    .select()
    .from(sinkDeliveries)
    .where(and(deliveriesOf(id), status && eq(sinkDeliveries.status, status), before))
    .orderBy(desc(sinkDeliveries.seq))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ seq }) => seq,
    (row) => deliveryView(row, heldUntil),
  );
}

/** Sends now what has been given up, or is waiting out its back-off or the receiver's wait. */
export async function retryDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const { id } = await requireSink(ctx, name);
  const isAskedFor = ids && inArray(sinkDeliveries.id, listed(ids));
  const { meta } = await db(ctx)
    .update(sinkDeliveries)
    .set({ status: "Pending", attempts: 0, dueAt: 0 })
    .where(and(deliveriesOf(id, "Pending", "Failed"), isAskedFor));
  await db(ctx).update(sinks).set({ heldUntil: 0 }).where(eq(sinks.id, id));
  await ctx.traffic.wakeCourier(id);
  return { queued: meta.changes };
}

export function secretProblems({ kind, secret }: Pick<SinkRequest, "kind" | "secret">): Problem[] {
  const message = SINK_KINDS[kind].checkSecret?.(secret);
  return message ? [{ path: "secret", message }] : [];
}

/** What is stored of a request, its secret aside. Rubrics become keys, which triggers compare. */
export async function sinkConfig(ctx: Context, request: SinkRequest): Promise<SinkConfig> {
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

export async function sinkView(ctx: Context, sink: SinkRow): Promise<Sink> {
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
