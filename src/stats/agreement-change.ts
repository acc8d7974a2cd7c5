import { z } from "zod";
import { around, Figure, NO_FIGURE, weightedShare, Z95 } from "./intervals.ts";
import { reaches, round } from "./numbers.ts";
import { evenMass, type Mass, massOf, missedWeight, together, type Weighted } from "./weights.ts";

/** One label, with the scores that the present judge and a candidate gave its subject. */
interface JudgedTwice extends Weighted {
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

/** Bonett and Price's interval, which adds one case that was gained and one that was lost. */
function weightedChange(gained: Mass, lost: Mass, all: Mass): Figure {
  if (all.count === 0) return NO_FIGURE;
  const added = evenMass(1, missedWeight(all));
  const [up, down, whole] = [
    together(gained, added),
    together(lost, added),
    together(all, added, added),
  ];
  const centre = (up.weight - down.weight) / whole.weight;
  const spread =
    up.squares * (1 - 2 * centre) + down.squares * (1 + 2 * centre) + whole.squares * centre ** 2;
  const interval = around(centre, (Z95 * Math.sqrt(spread)) / whole.weight, -1);
  return { value: round((gained.weight - lost.weight) / all.weight), n: all.count, interval };
}

/** The change in a rate measured twice on `n` cases. */
export function pairedRateChange(gained: number, lost: number, n: number): Figure {
  return weightedChange(evenMass(gained), evenMass(lost), evenMass(n));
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
  const change = weightedChange(massOf(fixed), massOf(broken), massOf(cases));
  const { low, high } = change.interval ?? { low: 0, high: 0 };
  return {
    n: cases.length,
    baseline: agreement("baseline"),
    candidate: agreement("candidate"),
    change,
    fixed: fixed.map(({ id }) => id),
    broken: broken.map(({ id }) => id),
    verdict: low > 0 ? "better" : high < 0 ? "worse" : "unclear",
  };
}
