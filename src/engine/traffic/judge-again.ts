import { findEvaluation } from "../../store/evaluations.ts";
import { deliveryKey, keyOfRef, REPLAY_PREFIX } from "../../store/source-failures.ts";
import type { SourceRow } from "../../store/tables/traffic.ts";
import type { Context } from "../context.ts";
import { startEvaluation } from "../evaluate.ts";
import { planEvaluation } from "../plan.ts";
import { type Handled, onceInBackground } from "./judge-arrival.ts";

/**
 * Judges a Failed evaluation's stored subject as the source is now. It was sampled the first
 * time, so neither the rate nor the cap is asked again.
 */
export async function judgeAgain(
  ctx: Context,
  { id: sourceId, config }: SourceRow,
  evaluationId: string,
): Promise<Handled> {
  const failed = await findEvaluation(ctx, evaluationId);
  const rubric = config.rubrics.find((ref) => keyOfRef(ref) === failed?.rubricKey);
  if (!failed?.subjectDigest || failed.erasedAt || !rubric) return { status: "Ignored" };
  const { subjectType: type, subjectId: id, subjectDigest: digest, metadata } = failed;
  const once = onceInBackground(deliveryKey(sourceId, failed.rubricId, REPLAY_PREFIX + failed.id));
  const planned = await planEvaluation(ctx, { ...config, rubric });
  const options = { ...once, metadata, agentId: config.agentId };
  const started = await startEvaluation(ctx, planned, { type, id, digest }, options);
  return { status: "Sampled", evaluationIds: [started.id] };
}
