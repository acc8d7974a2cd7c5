import type { Pair } from "../api/comparisons.ts";
import type { RunCase } from "../api/runs.ts";
import { openingOf } from "./case.ts";
import type { Subject } from "./content.ts";

export interface NamedPair extends Pair {
  id: string;
  /** The evaluations that the outputs were taken from. Erasing either erases the comparison. */
  source?: { evaluationA: string; evaluationB: string };
}

function outputOf(subject: Subject): unknown {
  const { output, messages } = subject;
  return output ?? messages?.slice(openingOf(messages).length) ?? subject;
}

/** Two subjects that answer the same input, as a pair to compare. */
export function pairOf(a: Subject, b: Subject): Pair {
  const { input = a.messages && openingOf(a.messages), context, reference } = a;
  return { input, context, reference, a: outputOf(a), b: outputOf(b) };
}

/**
 * The cases in which both runs have an output to the same input. Only a case's first output counts,
 * since repeats are not independent pairs.
 */
export function matchCases(
  a: RunCase[],
  b: RunCase[],
): Required<Pick<NamedPair, "id" | "source">>[] {
  const inB = new Map(b.map((one) => [one.name, one]));
  const firstOf = (one?: RunCase): string | undefined =>
    one?.verdicts.find(({ subjectDigest }) => subjectDigest)?.evaluationId;
  return a.flatMap((one) => {
    const other = inB.get(one.name);
    const [evaluationA, evaluationB] = [firstOf(one), firstOf(other)];
    if (!evaluationA || !evaluationB || one.inputDigest !== other?.inputDigest) return [];
    return { id: one.name, source: { evaluationA, evaluationB } };
  });
}
