import wording from "../../../prompts/parts/self-check.mustache";
import type { FailedCriterion, SelfCheck, SelfCheckRequest } from "../../api/agents.ts";
import type { Evaluation } from "../../api/evaluations.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { startEvaluation } from "../../engine/evaluate.ts";
import type { Idempotency } from "../../engine/idempotency.ts";
import { type Planned, planEvaluation } from "../../engine/plan.ts";
import { resolveSubject } from "../../engine/subjects.ts";
import { render } from "../../evaluators/prompting/render.ts";
import type { Rubric } from "../../rubric/schema.ts";
import { shortfalls } from "../../rubric/shortfall.ts";
import { nodes } from "../../rubric/tree.ts";
import { causeOfUnjudged } from "../../rubric/unjudged.ts";
import { judgingOf, linksFor, requireAgent } from "../../store/agents.ts";
import { shown } from "../evaluations/blind.ts";

const DEFAULT_RETRIES = 2;

/** Judges an agent's draft under each of its SelfCheck links, and says what to do with it. */
export async function selfCheck(
  ctx: Context,
  name: string,
  request: SelfCheckRequest,
  idempotency?: Idempotency,
): Promise<SelfCheck> {
  const links = linksFor(await requireAgent(ctx, name), "SelfCheck");
  if (links.length === 0) throw notLinked(name);
  const plans = await Promise.all(links.map((link) => planEvaluation(ctx, judgingOf(link))));
  plans.forEach(requireThresholdOrGate);
  const subject = await resolveSubject(ctx, request);
  const judged = await Promise.all(
    plans.map(async (planned) => {
      const row = await startEvaluation(ctx, planned, subject, {
        purpose: "SelfCheck",
        agentId: name,
        contextId: request.contextId,
        metadata: request.metadata,
        idempotency: idempotency && {
          ...idempotency,
          idempotencyKey: `${idempotency.idempotencyKey}\n${planned.plan.rubric.id}`,
        },
      });
      return { evaluation: await shown(ctx, row), rubric: planned.version.body };
    }),
  );

  const evaluations = judged.map(({ evaluation }) => evaluation);
  const error = evaluations.map(whyUnchecked).find((cause) => cause !== null) ?? null;
  const retries = Math.min(...links.map(({ maxRetries = DEFAULT_RETRIES }) => maxRetries));
  const retriesLeft = Math.max(0, retries + 1 - request.attempt);
  const common = { retriesLeft, error, evaluations };
  // A draft that fails one rubric has failed, even if another rubric could not be checked.
  const failed = judged.filter(({ evaluation: one }) => one.passed === false && !whyUnchecked(one));
  if (failed.length === 0) {
    const decision = error ? "CouldNotCheck" : "Accept";
    return { decision, failedCriteria: [], feedback: null, ...common };
  }
  const retry = retriesLeft > 0;
  const failedCriteria = failed.flatMap(({ evaluation, rubric }) =>
    failedCriteriaOf(evaluation, rubric),
  );
  const feedback = render(wording, { criteria: failedCriteria, retry });
  return { decision: retry ? "Retry" : "Fail", failedCriteria, feedback, ...common };
}

function whyUnchecked({ error, unjudged, outcome, warnings }: Evaluation): SelfCheck["error"] {
  if (error || (!unjudged && outcome !== "Incomplete")) return error;
  return { code: "criteria_unanswered", message: causeOfUnjudged(warnings).message };
}

function failedCriteriaOf(evaluation: Evaluation, rubric: Rubric): FailedCriterion[] {
  return shortfalls(rubric, evaluation, evaluation.passThreshold).map(({ leaf, result }) => ({
    rubric: evaluation.rubric.key,
    key: leaf.key,
    name: leaf.name,
    description: leaf.description ?? null,
    score: result.score,
    rationale: result.rationale ?? null,
  }));
}

function notLinked(name: string): AssayError {
  return new AssayError(400, {
    code: "self_check_not_linked",
    message: `The agent "${name}" has no SelfCheck link.`,
    hint: "Add one: assay agents link AGENT RUBRIC --purpose SelfCheck",
  });
}

function requireThresholdOrGate({ plan, version }: Planned): void {
  if (plan.passThreshold !== null || nodes(version.body.criteria).some(({ gate }) => gate)) return;
  throw new AssayError(400, {
    code: "threshold_missing",
    message: `The rubric "${plan.rubric.key}" has no pass threshold and no gate, so it would accept any draft.`,
    hint: "Give the link one: assay agents link AGENT RUBRIC --purpose SelfCheck --threshold 0.7",
  });
}
