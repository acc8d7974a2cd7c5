import { mean, shuffle } from "simple-statistics";
import { z } from "zod";
import type { Sample } from "./confusion.ts";
import { Interval, shareFigure } from "./intervals.ts";
import { clamp, reaches, round } from "./numbers.ts";
import { seededRandom } from "./random.ts";

const FOLDS = 10;

const Method = z.enum(["none", "thresholdPlusBias", "bestCutoff"]);
type Method = z.infer<typeof Method>;

const Candidate = z.object({
  method: Method,
  agreement: z.number().nullable().describe("On labels that did not choose the cutoff."),
  interval: Interval.nullable(),
  threshold: z.number().describe("The judge's cutoff under this method, fitted on all labels."),
});

export const Adjustment = Candidate.extend({ candidates: z.array(Candidate) }).meta({
  id: "Adjustment",
});
export type Adjustment = z.infer<typeof Adjustment>;

export function thresholdPlusBias(samples: readonly Sample[], threshold: number): number {
  if (samples.length === 0) return threshold;
  return round(clamp(threshold + mean(samples.map(({ expected, actual }) => actual - expected))));
}

/**
 * The cutoff between two observed scores that agrees most, and of those the nearest to the
 * threshold. Passing or failing everything is no candidate: that would be no judge at all.
 */
function bestCutoff(ascending: readonly Sample[], threshold: number): number {
  let best = { cutoff: threshold, gain: Number.NEGATIVE_INFINITY };
  let gain = 0;
  ascending.forEach(({ expected, actual }, index) => {
    gain += reaches(expected, threshold) ? -1 : 1;
    const next = ascending[index + 1]?.actual;
    if (next === undefined || reaches(actual, next)) return;
    const cutoff = round((round(actual) + round(next)) / 2 + 1e-7);
    const nearer = Math.abs(cutoff - threshold) < Math.abs(best.cutoff - threshold);
    if (gain > best.gain || (gain === best.gain && nearer)) best = { cutoff, gain };
  });
  return best.cutoff;
}

const FIT: Record<Method, (ascending: readonly Sample[], threshold: number) => number> = {
  none: (_samples, threshold) => threshold,
  thresholdPlusBias,
  bestCutoff,
};

/** Per sample, whether the judge agrees under a cutoff fitted on the other folds. */
function heldOut(method: Method, ascending: readonly Sample[], threshold: number): boolean[] {
  const folds = shuffle(
    ascending.map((_, index) => index % FOLDS),
    seededRandom("folds"),
  );
  const cutoffs = Array.from({ length: FOLDS }, (_, fold) => {
    const training = ascending.filter((_, index) => folds[index] !== fold);
    return FIT[method](training, threshold);
  });
  return ascending.map(
    ({ expected, actual }, index) =>
      reaches(actual, cutoffs[folds[index] ?? 0] ?? threshold) === reaches(expected, threshold),
  );
}

/** A lead within one standard error is as likely the luck of the folds. */
function wins(challenger: readonly boolean[], holder: readonly boolean[]): boolean {
  const fixed = challenger.filter((agrees, index) => agrees && !holder[index]).length;
  const broken = holder.filter((agrees, index) => agrees && !challenger[index]).length;
  return fixed - broken > Math.sqrt(fixed + broken);
}

/** Cross-validates each way to move the judge's cutoff, and keeps "none" unless one wins. */
export function chooseAdjustment(samples: readonly Sample[], threshold: number): Adjustment {
  // Sorting also makes the folds independent of the order in which samples arrive.
  const ascending = samples.toSorted((a, b) => a.actual - b.actual || a.expected - b.expected);
  const trial = (method: Method): { hits: boolean[]; candidate: z.infer<typeof Candidate> } => {
    const hits = heldOut(method, ascending, threshold);
    const { value, interval } = shareFigure(hits.filter(Boolean).length, hits.length);
    const cutoff = FIT[method](ascending, threshold);
    return { hits, candidate: { method, agreement: value, interval, threshold: cutoff } };
  };
  const unchanged = trial("none");
  const passes = samples.filter(({ expected }) => reaches(expected, threshold)).length;
  const testable = samples.length >= FOLDS && passes > 0 && passes < samples.length;
  const changes = testable ? [trial("thresholdPlusBias"), trial("bestCutoff")] : [];
  const [winner = unchanged] = changes
    .filter(({ hits }) => wins(hits, unchanged.hits))
    .sort((a, b) => (b.candidate.agreement ?? 0) - (a.candidate.agreement ?? 0));
  return {
    ...winner.candidate,
    candidates: [unchanged, ...changes].map(({ candidate }) => candidate),
  };
}
