import { sumSimple } from "simple-statistics";
import { z } from "zod";
import { round } from "./numbers.ts";
import { Change, isPaired, type Repeats, type Test } from "./paired-change.ts";

export const Breakage = z.object({
  broken: z.array(z.string()).describe("Cases whose own repeats show that they pass less often."),
  fixed: z.array(z.string()),
  verdict: Change.shape.verdict.describe("Whether either outweighs the other beyond chance."),
});
export type Breakage = z.infer<typeof Breakage>;

/** The p-value at which one case is evidence. Three passes, then three failures, just reach it. */
const SIGNIFICANT = 0.05;
const NEGLIGIBLE = 1e-12;

/** The chance of each amount of evidence, in whole bits. Evidence of breaking is negative. */
type Chances = Map<number, number>;

function choose(from: number, taken: number): number {
  let ways = taken > from || taken < 0 ? 0 : 1;
  for (let step = 1; step <= taken; step++) ways *= (from - taken + step) / step;
  return ways;
}

/**
 * Fisher's exact test of one case: the evidence seen, and its distribution if the case's verdicts
 * were dealt at random between the two runs.
 */
function evidenceOf({ baseline, current }: Repeats): { seen: number; chances: Chances } {
  const size = baseline.length + current.length;
  const passes = sumSimple(baseline) + sumSimple(current);
  const dealings = Array.from(
    { length: current.length + 1 },
    (_, now) =>
      (choose(passes, now) * choose(size - passes, current.length - now)) /
      choose(size, current.length),
  );
  const bits = (tail: number[]): number => {
    const chance = sumSimple(tail);
    return round(chance) > SIGNIFICANT ? 0 : Math.round(-Math.log2(chance));
  };
  const evidence = (now: number): number =>
    bits(dealings.slice(now)) - bits(dealings.slice(0, now + 1));
  const chances: Chances = new Map();
  for (const [now, chance] of dealings.entries()) {
    if (chance > 0) chances.set(evidence(now), (chances.get(evidence(now)) ?? 0) + chance);
  }
  return { seen: evidence(sumSimple(current)), chances };
}

function added(a: Chances, b: Chances): Chances {
  const sums: Chances = new Map();
  for (const [first, ofFirst] of a) {
    if (ofFirst < NEGLIGIBLE) continue;
    for (const [second, ofSecond] of b) {
      sums.set(first + second, (sums.get(first + second) ?? 0) + ofFirst * ofSecond);
    }
  }
  return sums;
}

/** Whether a case has repeats enough to show by itself that it broke. */
export function canShowBreaking({ baseline, current }: Repeats): boolean {
  return round(1 / choose(baseline.length + current.length, current.length)) <= SIGNIFICANT;
}

/**
 * Finds the few cases that broke outright, which flaky cases can hide in a pass rate. Only cases
 * whose own repeats are significant count, and the p-value of their summed evidence is exact.
 */
export function breakageOf(
  passes: readonly (Repeats & { id: string })[],
  { falseAlarms, tolerance }: Test,
): Breakage {
  const paired = passes.filter(isPaired);
  const cases = paired.filter(canShowBreaking).map((one) => ({ id: one.id, ...evidenceOf(one) }));
  const broken = cases.filter(({ seen }) => seen < 0).map(({ id }) => id);
  const fixed = cases.filter(({ seen }) => seen > 0).map(({ id }) => id);
  if (cases.length === 0) return { broken, fixed, verdict: "inconclusive" };
  const total = sumSimple(cases.map(({ seen }) => seen));
  const direction = Math.sign(total);
  if (round((direction * (fixed.length - broken.length)) / paired.length) <= tolerance) {
    return { broken, fixed, verdict: "unchanged" };
  }
  const chances = cases
    .map((one) => one.chances)
    .filter(({ size }) => size > 1)
    .reduce(added, new Map([[0, 1]]));
  const asExtreme = [...chances].filter(([sum]) => direction * (sum - total) >= 0);
  if (sumSimple(asExtreme.map(([, chance]) => chance)) > falseAlarms) {
    return { broken, fixed, verdict: "unchanged" };
  }
  return { broken, fixed, verdict: total < 0 ? "regression" : "improvement" };
}
