import pLimit from "p-limit";
import type { Comparison, ComparisonRequest } from "../../api/comparisons.ts";
import type { AssayClient } from "../../client/client.ts";
import { ApiError } from "../../client/errors.ts";
import { type PairOutcome, type PairsReport, reportOnPairs } from "../../stats/win-rate.ts";
import { matchCases, type NamedPair, pairOf } from "../../subject/pair.ts";
import { usageError } from "../errors.ts";
import { getCases, getRun, getSubject, READS_AT_ONCE } from "../suites/runs.ts";

interface PairsOptions extends Pick<ComparisonRequest, "rubric" | "settings"> {
  concurrency?: number;
  onProgress?(done: number, failed: number): void;
}

/** Compares every pair in both orders. A pair that fails is reported, and stops no other. */
export async function comparePairs(
  client: AssayClient,
  pairs: readonly NamedPair[],
  { concurrency = 8, onProgress, ...judging }: PairsOptions,
): Promise<PairsReport> {
  const limit = pLimit(concurrency);
  let [done, failed] = [0, 0];
  const outcomes = await limit.map(pairs, async ({ id, source, ...pair }) => {
    const body = { ...judging, ...pair, metadata: { pairId: id, ...source } };
    const outcome = await compareOne(client, id, body).catch((error) => {
      limit.clearQueue();
      throw error;
    });
    if (outcome.error) failed += 1;
    onProgress?.(++done, failed);
    return outcome;
  });
  return reportOnPairs(outcomes);
}

/** Throws only an error that every pair would meet, such as an unknown rubric. */
async function compareOne(client: AssayClient, id: string, body: unknown): Promise<PairOutcome> {
  try {
    return outcomeOf(id, await client.request<Comparison>("POST", "/v1/comparisons", { body }));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { status, code, message } = error;
    if (status === 424) return outcomeOf(id, (error.body as { comparison: Comparison }).comparison);
    if (status !== 413) throw error;
    const none = { comparisonId: null, winner: null, consistent: null, criteria: [] };
    return { id, ...none, error: { code, message } };
  }
}

function outcomeOf(id: string, comparison: Comparison): PairOutcome {
  const { winner, consistent, error, criteria } = comparison;
  return { id, comparisonId: comparison.id, winner, consistent, error, criteria };
}

interface RunPairs {
  pairs: NamedPair[];
  /** Cases that only one run has an output for, or whose input differs. */
  leftOut: number;
  /** The version that judged run b, if all its cases had the same one. */
  rubric?: string;
}

export async function pairsOfRuns(client: AssayClient, a: string, b: string): Promise<RunPairs> {
  const runs = await Promise.all([a, b].map((id) => getRun(client, id)));
  const unfinished = runs.find(({ status }) => status === "Running");
  if (unfinished) {
    throw usageError(`Run ${unfinished.id} is still Running.`, "`assay test show` waits for it.");
  }
  const [ofA = [], ofB = []] = await Promise.all([a, b].map((id) => getCases(client, id)));
  const pairs = await pLimit(READS_AT_ONCE).map(matchCases(ofA, ofB), async ({ id, source }) => {
    const first = await getSubject(client, source.evaluationA);
    return { id, source, ...pairOf(first, await getSubject(client, source.evaluationB)) };
  });
  if (pairs.length === 0)
    throw usageError("The two runs have no case in common with an output in both.");
  const names = new Set([...ofA, ...ofB].map(({ name }) => name));
  const [rubric, another] = new Set(ofB.map(({ rubric: pin }) => `${pin.id}@${pin.versionId}`));
  return { pairs, leftOut: names.size - pairs.length, rubric: another ? undefined : rubric };
}
