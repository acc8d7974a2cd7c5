import type { Comparison } from "../api/comparisons.ts";
import { type WinRate, winRate } from "./win-rate.ts";

interface ComparedPair extends Pick<Comparison, "winner" | "consistent" | "error"> {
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

export type PairOutcome = ComparedPair & Pick<Comparison, "criteria">;

function rateOf(verdicts: Pick<Comparison, "winner" | "consistent">[]): WinRate {
  return winRate(
    verdicts.flatMap(({ winner, consistent }) =>
      winner === null ? [] : { winner, consistent: consistent === true },
    ),
  );
}

/** The win rates over many comparisons, overall and for each criterion. */
export function reportOnPairs(outcomes: PairOutcome[]): PairsReport {
  const byKey = Map.groupBy(
    outcomes.flatMap(({ criteria }) => criteria),
    ({ key }) => key,
  );
  return {
    ...rateOf(outcomes),
    failed: outcomes.filter(({ error }) => error).length,
    criteria: Array.from(byKey, ([key, verdicts]) => ({ key, ...rateOf(verdicts) })),
    pairs: outcomes.map(({ criteria: _criteria, ...pair }) => pair),
  };
}
