import type { Judging } from "../api/evaluations.ts";
import { onlyMadeBy } from "../core/caller.ts";
import { hashOf } from "../core/hash.ts";
import type { Plan } from "../evaluators/plan.ts";
import { selectEvaluator } from "../evaluators/registry.ts";
import { route } from "../models/router.ts";
import type { Candidate, Routing } from "../models/routing.ts";
import { modelProfiles } from "../store/models.ts";
import type { Context } from "./context.ts";
import { pinPrompts } from "./prompts.ts";
import { resolveVersion, type Version } from "./versions.ts";

export interface Planned {
  plan: Plan;
  version: Version;
}

const NO_MODELS: Routing = { chat: [], decision: [], panel: [] };
const FINGERPRINT_LENGTH = 16;

/**
 * Makes every choice of an evaluation, or refuses it. Nothing is stored. Without `routed` no
 * model is chosen, which is enough to rehearse.
 */
export async function planEvaluation(
  ctx: Context,
  judging: Judging,
  { routed = true }: { routed?: boolean } = {},
): Promise<Planned> {
  const version = await resolveVersion(ctx, judging.rubric);
  const { evaluator, settings } = selectEvaluator(judging, version.body);
  const needs = evaluator.needs?.(version.body, settings) ?? { calls: 0 };
  const { pins, judgeModels } = await pinPrompts(ctx, needs.prompts);
  const routing =
    needs.model && routed
      ? route({
          need: needs.model,
          settings,
          judgeModels,
          profiles: await modelProfiles(ctx),
          secrets: ctx.secrets,
        })
      : NO_MODELS;
  const choices = {
    rubric: version.pin,
    evaluator: { name: evaluator.name, type: evaluator.type, settings },
    prompts: pins,
    routing,
    passThreshold: judging.passThreshold ?? version.body.passThreshold ?? null,
    calls: needs.calls,
    ...(settings.reuse && { reusesOnly: onlyMadeBy(ctx.caller) }),
  };
  return { version, plan: { ...choices, fingerprint: await fingerprintOf(choices) } };
}

/** The models that answer when nothing fails. */
export function firstChoices({ panel, decision, chat }: Routing): Candidate[] {
  return panel.length > 0
    ? panel.map(({ candidate }) => candidate)
    : [...decision, ...chat].slice(0, 1);
}

async function fingerprintOf(plan: Omit<Plan, "fingerprint">): Promise<string> {
  const { mode, samples, aggregate, onBadAnswer, extensions } = plan.evaluator.settings;
  const models = firstChoices(plan.routing).map(({ profile }) => profile);
  const temperatures = models.map((one) => plan.evaluator.settings.temperature ?? one.temperature);
  const hash = await hashOf({
    evaluator: plan.evaluator.name,
    // Raised when a model is shown more of the same subject, so that no earlier verdict is reused.
    ...(plan.calls > 0 && { subjectRendering: 2 }),
    // Settings that name a prompt or a model count by what they led to, and defaults as if stated.
    settings: [mode ?? "SinglePass", samples ?? 1, aggregate ?? "median", onBadAnswer ?? "fail"],
    extensions,
    prompts: Object.values(plan.prompts).map((pin) => pin.hash),
    models: models.map(({ id, model, parameters }) => [id, model, parameters].filter(Boolean)),
    // The token budget and the deadline are left out: they cannot change a verdict, only prevent
    // one.
    ...(temperatures.some((value) => value !== undefined) && { temperatures }),
  });
  return hash.slice(0, FINGERPRINT_LENGTH);
}

/** The same version, prompts and settings, routed among the models as they are now. */
export async function replan(ctx: Context, plan: Plan): Promise<Plan> {
  const { rubric, evaluator, prompts } = plan;
  const pinned = (pin?: { name: string; revision: number }): string | undefined =>
    pin && `${pin.name}@${pin.revision}`;
  const fresh = await planEvaluation(ctx, {
    rubric: `${rubric.id}@${rubric.versionId}`,
    evaluator: evaluator.name,
    settings: {
      ...evaluator.settings,
      systemPrompt: pinned(prompts.frame),
      criterionPrompt: pinned(prompts.criterion),
      judge: pinned(prompts.judge),
      agent: pinned(prompts.judge),
    },
  });
  return { ...plan, routing: fresh.plan.routing, fingerprint: fresh.plan.fingerprint };
}
