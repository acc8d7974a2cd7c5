import { z } from "zod";
import type { Comparison } from "../api/comparisons.ts";
import { Figure, NO_FIGURE, shareFigure, wilson } from "./intervals.ts";
import { round } from "./numbers.ts";

interface PairVerdict {
  winner: "a" | "b" | "tie";
  consistent: boolean;
}

const WinRate = z
  .object({
    n: z.number(),
    a: z.number(),
    b: z.number(),
    ties: z.number(),
    winRate: Figure.describe("The share of pairs that `a` wins, a tie counting half."),
    flipRate: Figure.describe("The share of pairs whose verdict changed with the order."),
    better: z.enum(["a", "b"]).nullable().describe("Null while the interval includes one half."),
  })
  .meta({ id: "WinRate" });
type WinRate = z.infer<typeof WinRate>;

/** Ties count half in the rate. The interval is Wilson's, which ties only make conservative. */
export function winRate(verdicts: readonly PairVerdict[]): WinRate {
  const n = verdicts.length;
  const a = verdicts.filter(({ winner }) => winner === "a").length;
  const b = verdicts.filter(({ winner }) => winner === "b").length;
  const ties = n - a - b;
  const flipRate = shareFigure(verdicts.filter(({ consistent }) => !consistent).length, n);
  if (n === 0) return { n, a, b, ties, winRate: NO_FIGURE, flipRate, better: null };
  const share = (a + ties / 2) / n;
  const interval = wilson(share, n);
  const better = interval.low > 0.5 ? "a" : interval.high < 0.5 ? "b" : null;
  return { n, a, b, ties, winRate: { value: round(share), n, interval }, flipRate, better };
}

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
