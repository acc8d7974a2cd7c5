import type { DeliveryError, DeliveryStatus } from "../../api/sources.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { type StartOptions, startEvaluation } from "../../engine/evaluate.ts";
import { type Planned, planEvaluation } from "../../engine/plan.ts";
import { subjectOf } from "../../engine/subjects.ts";
import { resolveVersion } from "../../engine/versions.ts";
import type { LeftOut } from "../../integrations/sessions.ts";
import type { Arrival } from "../../integrations/sources/events.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { notePassedOver } from "../../store/history/statistics/passed-over.ts";
import { deliveryKey, keyOfRef, REPLAY_PREFIX } from "../../store/history/traffic.ts";
import type { SourceRow } from "../../store/sources.ts";
import { DEFAULT_SUBJECT_TYPE } from "../../store/subjects.ts";
import { shapeInline } from "../../subject/shape.ts";
import { deliveryErrorOf, nothingToJudge, triage } from "./triage.ts";

export interface Handled {
  status: DeliveryStatus;
  subjectId?: string;
  evaluationIds?: string[];
  error?: DeliveryError;
  /** The traces of a session that were left out of its subject, each with its own outcome. */
  leftOut?: LeftOut;
}

/**
 * Starts an event's evaluations. It can be repeated, and starts each only once. A rubric that
 * cannot be used does not hold up the others.
 */
export async function judgeArrival(
  ctx: Context,
  source: SourceRow,
  arrival: Arrival,
  takePlaceUnderCap: () => boolean,
): Promise<Handled> {
  const { status, subjectId, metadata, leftOut, ...chosen } = await triage(ctx, source, arrival);
  const { subjectType = DEFAULT_SUBJECT_TYPE, agentId } = source.config;
  const from = { source: source.name, agentId };
  for (const { ref, id } of status === "Failed" ? chosen.rubrics : []) {
    const { pin: rubric } = await resolveVersion(ctx, ref);
    const name = deliveryKey(source.id, id, arrival.id);
    await notePassedOver(ctx, { ...from, rubric, reason: "agentFailed", name });
  }
  if (status !== "Sampled") return { status, subjectId, leftOut, error: chosen.error };
  const subject = await subjectOf(shapeInline(chosen.subject), subjectType, subjectId);
  const plans: Planned[] = [];
  let error: DeliveryError | undefined;
  for (const { ref } of chosen.rubrics) {
    try {
      plans.push(await planEvaluation(ctx, { ...source.config, rubric: ref }));
    } catch (refusal) {
      if (!(refusal instanceof AssayError)) throw refusal;
      error ??= deliveryErrorOf(refusal);
    }
  }
  if (plans.length > 0 && !takePlaceUnderCap()) {
    for (const { plan } of plans) {
      await notePassedOver(ctx, { ...from, rubric: plan.rubric, reason: "capped" });
    }
    return { status: "Capped", subjectId, leftOut };
  }
  const evaluationIds: string[] = [];
  for (const planned of plans) {
    const once = onceInBackground(deliveryKey(source.id, planned.plan.rubric.id, arrival.id));
    const { id } = await startEvaluation(ctx, planned, subject, { ...once, metadata, agentId });
    evaluationIds.push(id);
  }
  return { status: error ? "Failed" : "Sampled", subjectId, evaluationIds, leftOut, error };
}

/**
 * How sampled traffic is started: in the background, and once for each key, even if the content
 * differs.
 */
export function onceInBackground(
  idempotencyKey: string,
): StartOptions & { purpose: "ProductionSampling" } {
  const idempotency = { idempotencyKey, requestHash: "sampled" };
  return { wait: false, purpose: "ProductionSampling", idempotency };
}

/**
 * Judges a Failed evaluation's stored subject as the source is now. It was sampled the first
 * time, so the sample rate and the daily cap do not apply.
 */
export async function judgeAgain(
  ctx: Context,
  { id: sourceId, config }: SourceRow,
  evaluationId: string,
): Promise<Handled> {
  const failed = await findEvaluation(ctx, evaluationId);
  if (!failed?.subjectDigest || failed.erasedAt) {
    const reason =
      "The Failed evaluation's subject is no longer kept. To judge it, send it to /v1/evaluations.";
    return { status: "Ignored", error: nothingToJudge(reason) };
  }
  const rubric = config.rubrics.find((ref) => keyOfRef(ref) === failed.rubricKey);
  if (!rubric) {
    const reason = `The source no longer has the rubric ${failed.rubricKey}. To judge the subject with it, send the subject to /v1/evaluations.`;
    return { status: "Ignored", error: nothingToJudge(reason) };
  }
  const { subjectType: type, subjectId: id, subjectDigest: digest, metadata } = failed;
  const once = onceInBackground(deliveryKey(sourceId, failed.rubricId, REPLAY_PREFIX + failed.id));
  const planned = await planEvaluation(ctx, { ...config, rubric });
  const options = { ...once, metadata, agentId: config.agentId };
  const started = await startEvaluation(ctx, planned, { type, id, digest }, options);
  return { status: "Sampled", evaluationIds: [started.id] };
}
