import pLimit from "p-limit";
import type { Comparison, ComparisonRequest, Pair } from "../../api/comparisons.ts";
import type { AssayClient } from "../../client/client.ts";
import { ApiError } from "../../client/errors.ts";
import { type WinRate, winRate } from "../../stats/win-rate.ts";

export interface NamedPair extends Pair {
  id: string;
  /** The evaluations that the outputs were taken from. Erasing either erases the comparison. */
  source?: { evaluationA: string; evaluationB: string };
}

export interface ComparedPair extends Pick<Comparison, "winner" | "consistent" | "error"> {
  id: string;
  /** Null when the pair was refused, and so not stored. */
  comparisonId: string | null;
}

export interface PairsReport extends WinRate {
  /** Pairs that could not be judged. They are in no rate. */
  failed: number;
  criteria: ({ key: string } & WinRate)[];
  /** In input order. */
  pairs: ComparedPair[];
}

export interface PairsOptions extends Pick<ComparisonRequest, "rubric" | "settings"> {
  concurrency?: number;
  onProgress?(done: number, failed: number): void;
}

type Outcome = Pick<Comparison, "criteria"> & ComparedPair;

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
  const byKey = Map.groupBy(
    outcomes.flatMap(({ criteria }) => criteria),
    ({ key }) => key,
  );
  return {
    ...rateOf(outcomes),
    failed,
    criteria: Array.from(byKey, ([key, verdicts]) => ({ key, ...rateOf(verdicts) })),
    pairs: outcomes.map(({ criteria: _criteria, ...pair }) => pair),
  };
}

/** Throws what would befall every pair, such as an unknown rubric or a server that is down. */
async function compareOne(client: AssayClient, id: string, body: unknown): Promise<Outcome> {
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

function outcomeOf(id: string, comparison: Comparison): Outcome {
  const { winner, consistent, error, criteria } = comparison;
  return { id, comparisonId: comparison.id, winner, consistent, error, criteria };
}

function rateOf(verdicts: Pick<Comparison, "winner" | "consistent">[]): WinRate {
  return winRate(
    verdicts.flatMap(({ winner, consistent }) =>
      winner === null ? [] : { winner, consistent: consistent === true },
    ),
  );
}
