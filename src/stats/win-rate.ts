import { z } from "zod";
import { Figure, NO_FIGURE, shareFigure, wilson } from "./intervals.ts";
import { round } from "./numbers.ts";

interface PairVerdict {
  winner: "a" | "b" | "tie";
  consistent: boolean;
}

export const WinRate = z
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
export type WinRate = z.infer<typeof WinRate>;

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
