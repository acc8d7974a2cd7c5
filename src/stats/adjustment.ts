import { shuffle } from "simple-statistics";
import { z } from "zod";
import { judgePasses, type LabelledScore, peoplePass } from "./confusion.ts";
import { Interval, weightedShare } from "./intervals.ts";
import { clamp, round } from "./numbers.ts";
import { seededRandom } from "./random.ts";
import { massOf, weightedMean, weightOf } from "./weights.ts";

const FOLDS = 10;
/** Sums of weights that differ by less than this differ by rounding alone. */
const TIE = 1e-9;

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

export function thresholdPlusBias(samples: readonly LabelledScore[], threshold: number): number {
  if (samples.length === 0) return threshold;
  return round(
    clamp(threshold + weightedMean(samples, ({ expected, actual }) => actual - expected)),
  );
}

/**
 * The cutoff between two observed scores that agrees most with people; of equals, the nearest to
 * the threshold. A cutoff that passes or fails everything is no candidate. A subject that the judge
 * vetoes fails under any cutoff, and so is ignored.
 */
function bestCutoff(ascending: readonly LabelledScore[], threshold: number): number {
  let best = { cutoff: threshold, gain: Number.NEGATIVE_INFINITY };
  let gain = 0;
  let below: number | undefined;
  for (const sample of ascending) {
    if (sample.judgeVeto) continue;
    const actual = round(sample.actual);
    if (below !== undefined && below < actual && gain > best.gain - TIE) {
      const cutoff = round((below + actual) / 2 + 1e-7);
      const nearer = Math.abs(cutoff - threshold) < Math.abs(best.cutoff - threshold);
      if (nearer || gain > best.gain + TIE) best = { cutoff, gain };
    }
    gain += peoplePass(sample, threshold) ? -weightOf(sample) : weightOf(sample);
    below = actual;
  }
  return best.cutoff;
}

const FIT: Record<Method, (ascending: readonly LabelledScore[], threshold: number) => number> = {
  none: (_samples, threshold) => threshold,
  thresholdPlusBias,
  bestCutoff,
};

/** For each subject, whether judge and people agree under a cutoff fitted on the other folds. */
function heldOut(
  method: Method,
  ascending: readonly LabelledScore[],
  threshold: number,
): boolean[] {
  const folds = shuffle(
    ascending.map((_, index) => index % FOLDS),
    seededRandom("folds"),
  );
  const cutoffs = Array.from({ length: FOLDS }, (_, fold) => {
    const training = ascending.filter((_, index) => folds[index] !== fold);
    return FIT[method](training, threshold);
  });
  return ascending.map(
    (sample, index) =>
      judgePasses(sample, cutoffs[folds[index] ?? 0] ?? threshold) ===
      peoplePass(sample, threshold),
  );
}

/** The challenger must lead by over one standard error, since a smaller lead may be luck. */
function wins(
  samples: readonly LabelledScore[],
  challenger: boolean[],
  holder: boolean[],
): boolean {
  const fixed = massOf(samples.filter((_, index) => challenger[index] && !holder[index]));
  const broken = massOf(samples.filter((_, index) => holder[index] && !challenger[index]));
  return fixed.weight - broken.weight > Math.sqrt(fixed.squares + broken.squares) + TIE;
}

/** Sorted, so that the folds do not depend on input order, with weights scaled to at most 1. */
function arranged(samples: readonly LabelledScore[]): LabelledScore[] {
  const heaviest = samples.reduce((most, sample) => Math.max(most, weightOf(sample)), 0);
  const vetoes = ({ judgeVeto, peopleVeto }: LabelledScore): number =>
    (judgeVeto ? 2 : 0) + (peopleVeto ? 1 : 0);
  const sorted = samples.toSorted(
    (a, b) =>
      a.actual - b.actual ||
      a.expected - b.expected ||
      vetoes(a) - vetoes(b) ||
      weightOf(a) - weightOf(b),
  );
  // New objects lie in memory in sorted order, which speeds up the many passes over them.
  return sorted.map(({ expected, actual, peopleVeto, judgeVeto, weight = 1 }) => ({
    expected,
    actual,
    peopleVeto,
    judgeVeto,
    weight: weight / heaviest,
  }));
}

/**
 * Cross-validates each way to move the judge's cutoff, and keeps "none" unless another wins. Labels
 * that are not a `fairSample` say nothing of the traffic, so no change is tried on them.
 */
export function chooseAdjustment(
  samples: readonly LabelledScore[],
  threshold: number,
  fairSample: boolean,
): Adjustment {
  const ascending = arranged(samples);
  const trial = (method: Method): { hits: boolean[]; candidate: z.infer<typeof Candidate> } => {
    const hits = heldOut(method, ascending, threshold);
    const { value, interval } = weightedShare(
      massOf(ascending.filter((_, index) => hits[index])),
      massOf(ascending.filter((_, index) => !hits[index])),
    );
    const cutoff = FIT[method](ascending, threshold);
    return { hits, candidate: { method, agreement: value, interval, threshold: cutoff } };
  };
  const unchanged = trial("none");
  const passes = samples.filter((sample) => peoplePass(sample, threshold)).length;
  const testable = fairSample && samples.length >= FOLDS && passes > 0 && passes < samples.length;
  const changes = testable ? [trial("thresholdPlusBias"), trial("bestCutoff")] : [];
  const [winner = unchanged] = changes
    .filter(({ hits }) => wins(ascending, hits, unchanged.hits))
    .sort((a, b) => (b.candidate.agreement ?? 0) - (a.candidate.agreement ?? 0));
  return {
    ...winner.candidate,
    candidates: [unchanged, ...changes].map(({ candidate }) => candidate),
  };
}
