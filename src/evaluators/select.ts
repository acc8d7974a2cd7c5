import type { EvaluatorConfig } from "../api/evaluations.ts";
import { AssayError } from "../core/errors.ts";
import { didYouMean } from "../core/shapes.ts";
import { defined } from "../core/values.ts";
import type { Rubric } from "../rubric/schema.ts";
import type { Settings } from "../rubric/settings.ts";
import type { Evaluator } from "./contract.ts";
import { refuseHuman } from "./human.ts";
import { findEvaluator, listEvaluators, namesOf } from "./registry.ts";

export interface EvaluatorChoice {
  evaluator?: string;
  settings?: Settings;
  evaluatorConfig?: EvaluatorConfig;
}

/** The call beats its `evaluatorConfig`, which beats the rubric's own defaults. */
export function selectEvaluator(
  call: EvaluatorChoice,
  rubric: Pick<Rubric, "evaluator" | "settings">,
): { evaluator: Evaluator; settings: Settings } {
  const config = call.evaluatorConfig;
  const name = call.evaluator ?? config?.name ?? config?.type ?? rubric.evaluator ?? "LLM";
  const evaluator = findEvaluator(name) ?? refuseUnknown(name);
  if (evaluator.type === "Human") refuseHuman();
  return {
    evaluator,
    settings: overrideSettings(overrideSettings(rubric.settings, config?.settings), call.settings),
  };
}

export function overrideSettings(base: Settings = {}, over: Settings = {}): Settings {
  // Model, tier and panel make one choice: a tier left over from another model would mislead.
  const { model: _model, tier: _tier, panel: _panel, ...withoutModels } = base;
  return { ...(over.model || over.panel ? withoutModels : base), ...defined(over) };
}

function refuseUnknown(name: string): never {
  const known = listEvaluators();
  const near = didYouMean(name, known.flatMap(namesOf)).trim();
  throw new AssayError(400, {
    code: "unknown_evaluator",
    message: `There is no evaluator ${JSON.stringify(name.slice(0, 100))}.`,
    hint: near || `Use one of: ${known.map((evaluator) => evaluator.name).join(", ")}.`,
  });
}
