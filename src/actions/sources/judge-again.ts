import type { Context } from "../../engine/context.ts";
import { startEvaluation } from "../../engine/evaluate.ts";
import { planEvaluation } from "../../engine/plan.ts";
import { findEvaluation } from "../../store/history/evaluations.ts";
import { deliveryKey, keyOfRef, REPLAY_PREFIX } from "../../store/history/source-failures.ts";
import type { SourceRow } from "../../store/sources.ts";
import { type Handled, onceInBackground } from "./judge-arrival.ts";
import { nothingToJudge } from "./triage.ts";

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
