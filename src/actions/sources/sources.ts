import type { Page, PageQuery } from "../../api/common.ts";
import type { Changes, Removed, Requeue, Requeued, Rotation } from "../../api/integrations.ts";
import type { RefOrRubric } from "../../api/rubrics.ts";
import {
  type KeptDelivery,
  KindOptions,
  type Source,
  type SourceConfig,
  type SourceDelivery,
  type SourceDeliveryQuery,
  SourceRequest,
} from "../../api/sources.ts";
import { invalid, notFound, type Problem } from "../../core/errors.ts";
import { newId, now } from "../../core/ids.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Context } from "../../engine/context.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { findRubric, refByKey } from "../../engine/refs.ts";
import { keepVersion } from "../../engine/versions.ts";
import { SOURCE_KINDS } from "../../integrations/sources/registry.ts";
import { recordAudit } from "../../store/audit.ts";
import { countFailures, findFailures } from "../../store/history/traffic.ts";
import { mapPage, numberIn } from "../../store/paging.ts";
import {
  dropSource,
  insertSource,
  patchSource,
  requireSource,
  type SourceRow,
  sourcePage,
} from "../../store/sources.ts";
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
import { replayParcel, unpack } from "./parcels.ts";

const JUDGING_FIELDS = ["rubric", "rubrics", "evaluator", "settings"];

const EVERY_OPTION = [...Object.keys(KindOptions.shape), "apiKey"];

export async function createSource(ctx: Context, request: SourceRequest): Promise<Source> {
  const { name, kind, secret, apiKey } = request;
  const row = {
    id: newId(),
    name,
    kind,
    config: await sourceConfig(ctx, request),
    ...(await sealSecrets(ctx, { secret, apiKey })),
    createdAt: now(),
    updatedAt: now(),
  };
  if (!(await insertSource(ctx, row))) throw nameTaken("source", name);
  return sourceView(ctx, row);
}

export async function getSource(ctx: Context, name: string): Promise<Source> {
  return sourceView(ctx, await requireSource(ctx, name));
}

export async function listSources(ctx: Context, query: PageQuery): Promise<Page<Source>> {
  return mapPage(await sourcePage(ctx, query), (row) => sourceView(ctx, row));
}

/** To choose from, without the counts that a list has to ask each source for. */
export async function sourceNames(ctx: Context): Promise<string[]> {
  const { items } = await sourcePage(ctx, { limit: LIMITS.pageSize });
  return items.map(({ name }) => name);
}

export async function updateSource(ctx: Context, name: string, changes: Changes): Promise<Source> {
  const row = await requireSource(ctx, name);
  const secrets = await secretsToKeep(ctx, row);
  const current = { name, kind: row.kind, secret: secrets.secret, apiKey: secrets.apiKey };
  const rubrics = "rubric" in changes ? undefined : row.config.rubrics;
  const secretField = row.kind === "otlp" ? undefined : "secret";
  const stored = { ...row.config, rubrics, ...current };
  const request = withChanges(SourceRequest, stored, changes, secretField);
  // A rubric that has been retired since must not stand in the way of an unrelated change.
  const checked = JUDGING_FIELDS.some((field) => field in changes) ? undefined : rubrics;
  const { secret, apiKey } = request;
  if (apiKey && request.baseUrl !== row.config.baseUrl) requireKeyAgain(changes, "apiKey");
  const changed = {
    config: await sourceConfig(ctx, request, checked),
    ...(await sealSecrets(ctx, { secret, apiKey }, { row, secrets })),
  };
  const updated = await patchSource(ctx, row, changed, "source.update", {
    fields: Object.keys(changes),
  });
  if ("sessionIdleMs" in changes) await ctx.traffic.inbox(row.id).reconsiderSessions();
  return sourceView(ctx, updated);
}

export async function rotateSource(
  ctx: Context,
  name: string,
  rotation: Rotation,
): Promise<Source> {
  const row = await requireSource(ctx, name);
  const problems = secretProblems({ kind: row.kind, secret: rotation.secret });
  if (problems.length > 0) throw invalid("invalid_request", "The request", problems);
  const sealed = await rotateSecrets(ctx, row, rotation);
  const details = { graceHours: rotation.graceHours };
  return sourceView(ctx, await patchSource(ctx, row, sealed, "source.rotate", details));
}

/** Also deletes its deliveries. Its evaluations stay. */
export async function deleteSource(ctx: Context, name: string): Promise<Removed> {
  const row = await requireSource(ctx, name);
  await dropSource(ctx, row);
  await ctx.traffic.inbox(row.id).empty();
  return { id: row.id, deleted: true };
}

/** What is stored of a request, its secrets aside. `checked` refs are taken as they are. */
async function sourceConfig(
  ctx: Context,
  request: SourceRequest,
  checked?: string[],
): Promise<SourceConfig> {
  const { name: _name, kind, secret: _secret, apiKey: _apiKey, rubric, ...config } = request;
  const problems = [
    ...secretProblems(request),
    ...optionProblems(request, EVERY_OPTION, SOURCE_KINDS[kind]),
  ];
  if ((rubric === undefined) === (config.rubrics === undefined)) {
    problems.push({ path: "rubric", message: "Give either rubric, or several as rubrics." });
  }
  if (problems.length > 0) refuse(problems);
  if (checked) return { ...config, rubrics: checked };
  const chosen = config.rubrics ?? [rubric as RefOrRubric];
  const found = await Promise.all(chosen.map((one) => lastingRef(ctx, request, one)));
  if (new Set(found.map(({ key }) => key)).size < found.length) {
    refuse([{ path: "rubrics", message: "A rubric is listed twice." }]);
  }
  return { ...config, rubrics: found.map(({ ref }) => ref) };
}

/**
 * Checks that the rubric can be judged as the source says, and gives a ref that outlives a
 * renaming.
 */
async function lastingRef(
  ctx: Context,
  request: SourceRequest,
  rubric: RefOrRubric,
): Promise<{ key: string; ref: string }> {
  const { version } = await planEvaluation(ctx, { ...request, rubric }, { routed: false });
  await keepVersion(ctx, version);
  const { key } = version.pin;
  return { key, ref: typeof rubric === "string" ? refByKey(await findRubric(ctx, rubric)) : key };
}

function secretProblems({ kind, secret }: Pick<SourceRequest, "kind" | "secret">): Problem[] {
  const { verify, checkSecret } = SOURCE_KINDS[kind];
  const message =
    secret === undefined
      ? verify && "Give the secret that the platform signs or sends its deliveries with."
      : verify
        ? checkSecret?.(secret)
        : "Traces are sent with an Assay key, so this kind has no secret.";
  return message ? [{ path: "secret", message }] : [];
}

function refuse(problems: Problem[]): never {
  throw invalid("invalid_request", "The source", problems);
}

async function sourceView(ctx: Context, source: SourceRow): Promise<Source> {
  const { id, name, kind, config, createdAt, updatedAt } = source;
  const { counts, lastReceivedAt, lastError } = await ctx.traffic.inbox(id).summary();
  return {
    id,
    name,
    kind,
    path: kind === "otlp" ? "/v1/traces" : `/v1/hooks/${name}`,
    ...config,
    previousSecretUntil: rotationEnd(source),
    failedEvaluations: await countFailures(ctx, source),
    counts,
    lastReceivedAt,
    lastError: standingError(lastError, counts.failed, lastReceivedAt),
    createdAt,
    updatedAt,
  };
}

/** Newest first. */
export async function listSourceDeliveries(
  ctx: Context,
  name: string,
  { cursor, ...query }: SourceDeliveryQuery,
): Promise<Page<SourceDelivery>> {
  const { id } = await requireSource(ctx, name);
  // The cursor is checked here, since an error loses its status on the way out of a Durable Object.
  const before = numberIn(cursor);
  return ctx.traffic.inbox(id).list({ ...query, before });
}

export async function getSourceDelivery(
  ctx: Context,
  name: string,
  id: string,
): Promise<KeptDelivery> {
  const source = await requireSource(ctx, name);
  const kept = await ctx.traffic.inbox(source.id).read(id);
  if (!kept) throw notFound("delivery", id.slice(0, 256));
  return { ...kept.delivery, payload: unpack(source.kind, id, kept.parts).payload ?? null };
}

export async function deleteSourceDelivery(
  ctx: Context,
  name: string,
  id: string,
): Promise<Removed> {
  const source = await requireSource(ctx, name);
  if (!(await ctx.traffic.inbox(source.id).discard(id)))
    throw notFound("delivery", id.slice(0, 256));
  await recordAudit(ctx, "delivery.delete", name, { id });
  return { id, deleted: true };
}

/**
 * Has Failed deliveries handled again, and Failed evaluations judged again, by the source as it is
 * now.
 */
export async function replayDeliveries(
  ctx: Context,
  name: string,
  { ids }: Requeue,
): Promise<Requeued> {
  const source = await requireSource(ctx, name);
  const inbox = ctx.traffic.inbox(source.id);
  const keys = ids && [...ids, ...(await inbox.sessionKeys(ids))];
  const failures = await findFailures(ctx, source, keys);
  const queued = await inbox.replay(ids);
  if (failures.length === 0) return { queued };
  const { received } = await inbox.accept(source.id, failures.map(replayParcel));
  return { queued: queued + received };
}
