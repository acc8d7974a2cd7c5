import pLimit from "p-limit";
import type { Comparison, ComparisonRequest } from "../api/comparisons.ts";
import { AssayError, JudgeFailure } from "../core/errors.ts";
import { timeOfId } from "../core/ids.ts";
import { LIMITS } from "../core/limits.ts";
import type { EvaluatorOutput } from "../evaluators/contract.ts";
import { joined } from "../evaluators/model-leaves.ts";
import { judgeOrder, type PairInput, requireFieldsOfPair } from "../evaluators/pairwise.ts";
import { openModelClient } from "../models/client.ts";
import type { Judged } from "../store/comparisons.ts";
import { freshNonce } from "../subject/message.ts";
import { shapeInline } from "../subject/shape.ts";
import type { Context } from "./context.ts";
import { NO_VERDICT, pairVerdict } from "./pair-verdict.ts";
import { planEvaluation } from "./plan.ts";
import { loadPrompts } from "./prompts.ts";
import { keepVersion } from "./versions.ts";

/** A request has six connections. A call that queued for one would spend its time-out waiting. */
const CALLS_AT_ONCE = 5;

/** Judges a pair in both orders. "Could not judge" comes back as a Failed comparison. */
export async function judgePair(
  ctx: Context,
  id: string,
  request: ComparisonRequest,
): Promise<Judged> {
  const begunAt = Date.now();
  const { rubric, settings: asked, metadata = {}, ...pair } = request;
  const { plan, version } = await planEvaluation(ctx, {
    rubric,
    settings: asked,
    evaluator: "LLM",
  });
  const nonce = freshNonce(shapeInline({ data: { pair } }));
  if (plan.calls * 2 > LIMITS.callsPerComparison) throw tooManyCalls(plan.calls * 2);
  requireFieldsOfPair(version.body, pair);
  await keepVersion(ctx, version);

  const { settings } = plan.evaluator;
  // The default judge is about grading one subject, and has nothing to add here.
  const prompts = settings.judge ? { judge: plan.prompts.judge } : {};
  const limit = pLimit(CALLS_AT_ONCE);
  const client = openModelClient({
    routing: plan.routing,
    settings,
    endsAt: settings.deadlineMs && begunAt + settings.deadlineMs,
    secrets: ctx.secrets,
    limiters: ctx.limiters,
    slot: (send) => limit(send),
  });

  let verdict = NO_VERDICT;
  let bent: Comparison["warnings"] = [];
  let error: Comparison["error"] = null;
  try {
    const services = { ...client.services, prompts: await loadPrompts(ctx, prompts) };
    const subject = { type: "comparison", id };
    const input = { pair, version: version.body, subject, settings, nonce, services };
    const [ab, ba] = await bothOrders(input);
    verdict = pairVerdict(version.body, ab, ba);
    bent = joined([ab, ba]).warnings ?? [];
  } catch (failure) {
    if (!(failure instanceof JudgeFailure)) throw failure;
    error = { code: failure.code, message: failure.message };
  }

  const { exchanges, usage, model, warnings } = client.report();
  const comparison: Comparison = {
    id,
    status: error ? "Failed" : "Submitted",
    ...verdict,
    error,
    warnings: [...warnings, ...bent],
    rubric: plan.rubric,
    settings,
    prompts,
    model,
    usage,
    metadata,
    createdAt: timeOfId(id),
  };
  return { comparison, pair, exchanges };
}

/** Both end before either's failure is thrown, so that every call is on record. */
async function bothOrders(input: PairInput): Promise<[EvaluatorOutput, EvaluatorOutput]> {
  const orders = [judgeOrder("ab", input), judgeOrder("ba", input)] as const;
  await Promise.allSettled(orders);
  return Promise.all(orders);
}

function tooManyCalls(calls: number): AssayError {
  return new AssayError(400, {
    code: "too_many_calls",
    message: `This would take ${calls} model calls; the limit is ${LIMITS.callsPerComparison}.`,
    hint: 'Use fewer samples, a smaller panel, or mode "SinglePass".',
  });
}
