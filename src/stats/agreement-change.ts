import { z } from "zod";
import { around, Figure, NO_FIGURE, weightedShare, Z95 } from "./intervals.ts";
import { reaches, round } from "./numbers.ts";
import { effectiveSize, massOf, type Weighted } from "./weights.ts";

/** One label, with the scores that the present judge and a candidate gave its subject. */
export interface JudgedTwice extends Weighted {
  id: string;
  expected: number;
  baseline: number;
  candidate: number;
}

export const AgreementChange = z
  .object({
    n: z.number(),
    baseline: Figure,
    candidate: Figure,
    change: Figure.describe("The candidate's agreement minus the baseline's, on the same cases."),
    fixed: z.array(z.string()).describe("Cases that only the candidate gets right."),
    broken: z.array(z.string()).describe("Cases that only the baseline gets right."),
    verdict: z.enum(["better", "worse", "unclear"]),
  })
  .meta({ id: "AgreementChange" });
export type AgreementChange = z.infer<typeof AgreementChange>;

/** The change in a rate measured twice on `n` cases, with Bonett and Price's interval. */
export function pairedRateChange(gained: number, lost: number, n: number): Figure {
  if (n === 0) return NO_FIGURE;
  const [up, down] = [(gained + 1) / (n + 2), (lost + 1) / (n + 2)];
  const error = Math.sqrt((up + down - (up - down) ** 2) / (n + 2));
  return { value: round((gained - lost) / n), n, interval: around(up - down, Z95 * error, -1) };
}

/** Whether a candidate judge agrees with people on pass or fail more often than the baseline. */
export function agreementChange(cases: readonly JudgedTwice[], threshold: number): AgreementChange {
  const agrees = (item: JudgedTwice, judge: "baseline" | "candidate"): boolean =>
    reaches(item[judge], threshold) === reaches(item.expected, threshold);
  const agreement = (judge: "baseline" | "candidate"): Figure =>
    weightedShare(
      massOf(cases.filter((item) => agrees(item, judge))),
      massOf(cases.filter((item) => !agrees(item, judge))),
    );
  const fixed = cases.filter((item) => agrees(item, "candidate") && !agrees(item, "baseline"));
  const broken = cases.filter((item) => agrees(item, "baseline") && !agrees(item, "candidate"));
  const all = massOf(cases);
  const size = effectiveSize(all);
  const worth = (some: JudgedTwice[]): number => (massOf(some).weight / all.weight) * size;
  const change = pairedRateChange(worth(fixed), worth(broken), size);
  const { low, high } = change.interval ?? { low: 0, high: 0 };
  return {
    n: cases.length,
    baseline: agreement("baseline"),
    candidate: agreement("candidate"),
    change: { ...change, n: cases.length },
    fixed: fixed.map(({ id }) => id),
    broken: broken.map(({ id }) => id),
    verdict: low > 0 ? "better" : high < 0 ? "worse" : "unclear",
  };
}
