import pLimit from "p-limit";
import type { RunCase } from "../../api/runs.ts";
import type { AssayClient } from "../../client/client.ts";
import { openingOf } from "../../subject/case.ts";
import type { Subject } from "../../subject/inline.ts";
import { usageError } from "../errors.ts";
import { getCases, getRun, getSubject, READS_AT_ONCE } from "../suites/runs.ts";
import type { NamedPair } from "./compare-pairs.ts";

export interface RunPairs {
  pairs: NamedPair[];
  /** Cases that only one run has an output for, or whose input differs. */
  leftOut: number;
  /** The version that judged run b, if all its cases had the same one. */
  rubric?: string;
}

/** One pair for each case, of its first output in each run: repeats are not independent pairs. */
export async function pairsOfRuns(client: AssayClient, a: string, b: string): Promise<RunPairs> {
  const runs = await Promise.all([a, b].map((id) => getRun(client, id)));
  const unfinished = runs.find(({ status }) => status === "Running");
  if (unfinished) {
    throw usageError(`Run ${unfinished.id} is still Running.`, "`assay test show` waits for it.");
  }
  const [ofA = [], ofB = []] = await Promise.all([a, b].map((id) => getCases(client, id)));
  const inB = new Map(ofB.map((one) => [one.name, one]));
  const firstOf = (one?: RunCase): string | undefined =>
    one?.verdicts.find(({ subjectDigest }) => subjectDigest)?.evaluationId;
  const found = await pLimit(READS_AT_ONCE).map(ofA, async (one): Promise<NamedPair[]> => {
    const other = inB.get(one.name);
    const [first, second] = [firstOf(one), firstOf(other)];
    if (!first || !second || one.inputDigest !== other?.inputDigest) return [];
    const [left, right] = [await getSubject(client, first), await getSubject(client, second)];
    const { input = left.messages && openingOf(left.messages), context, reference } = left;
    const source = { evaluationA: first, evaluationB: second };
    return [
      { id: one.name, source, input, context, reference, a: outputOf(left), b: outputOf(right) },
    ];
  });
  const pairs = found.flat();
  if (pairs.length === 0)
    throw usageError("The two runs have no case in common with an output in both.");
  const names = new Set([...ofA, ...ofB].map(({ name }) => name));
  const [rubric, another] = new Set(ofB.map(({ rubric: pin }) => `${pin.id}@${pin.versionId}`));
  return { pairs, leftOut: names.size - pairs.length, rubric: another ? undefined : rubric };
}

function outputOf(subject: Subject): unknown {
  const { output, messages } = subject;
  return output ?? messages?.slice(openingOf(messages).length) ?? subject;
}
