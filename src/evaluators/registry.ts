import { agent } from "./agent.ts";
import type { Evaluator } from "./contract.ts";
import { decision } from "./decision.ts";
import { deterministic } from "./deterministic/evaluator.ts";
import { human } from "./human.ts";
import { llm } from "./llm.ts";

const evaluators: Evaluator[] = [llm, decision, agent, deterministic, human];

export function namesOf(evaluator: Evaluator): string[] {
  return [evaluator.name, ...(evaluator.aliases ?? [])];
}

/** Adds a custom evaluator. Call it as the Worker's entry module loads. */
export function registerEvaluator(evaluator: Evaluator): void {
  const taken = namesOf(evaluator).find(findEvaluator);
  if (taken) throw new Error(`An evaluator named "${taken}" is already registered.`);
  evaluators.push(evaluator);
}

/** By name or alias, in any letter case. */
export function findEvaluator(name: string): Evaluator | undefined {
  const wanted = name.trim().toLowerCase();
  return evaluators.find((evaluator) =>
    namesOf(evaluator).some((known) => known.toLowerCase() === wanted),
  );
}

export function listEvaluators(): readonly Evaluator[] {
  return evaluators;
}
