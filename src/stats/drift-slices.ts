import { z } from "zod";
import { Drift, driftBetween } from "./drift.ts";
import { round } from "./numbers.ts";
import { type Sums, sumsOf } from "./sums.ts";

const FEWEST_IN_SLICE = 5;
const SLICES_SHOWN = 20;
const EXAMPLES_SHOWN = 5;

/** One verdict's score, overall or on the criterion being examined. */
export interface Observation {
  evaluationId: string;
  subjectType: string;
  subjectId: string;
  digest: string;
  /** Equal for verdicts of the same version, evaluator, model, prompts and settings. */
  judge: string;
  score: number;
  tags: [key: string, value: string][];
}

export interface Sides<T> {
  previous: T;
  current: T;
}

export const Example = z.object({
  evaluationId: z.string(),
  subjectType: z.string(),
  subjectId: z.string(),
  score: z.number(),
});
type Example = z.infer<typeof Example>;

export const Slice = Drift.extend({
  key: z.string(),
  value: z.string(),
  share: z
    .object({ previous: z.number(), current: z.number() })
    .describe("Of the traffic. A weak slice that grows lowers the mean without dropping itself."),
  examples: z.array(Example),
});
type Slice = z.infer<typeof Slice>;

export function observedSums(observations: readonly Observation[]): Sums {
  return sumsOf(observations.map(({ score }) => score));
}

/** The lowest verdicts, one for each content. */
export function lowestExamples(observations: readonly Observation[]): Example[] {
  const ascending = observations.toSorted((a, b) => a.score - b.score);
  return [...Map.groupBy(ascending, ({ digest }) => digest).values()]
    .slice(0, EXAMPLES_SHOWN)
    .flatMap((repeats) => Example.parse(repeats[0]));
}

/** Drift within each metadata value. Alerts come first, then by their part in the drop. */
export function driftBySlice(sample: Sides<readonly Observation[]>, threshold: number): Slice[] {
  const slices = new Map<string, Sides<Observation[]> & { key: string; value: string }>();
  for (const side of ["previous", "current"] as const) {
    for (const observation of sample[side]) {
      for (const [key, value] of observation.tags) {
        const name = JSON.stringify([key, value]);
        const slice = slices.get(name) ?? { key, value, previous: [], current: [] };
        slices.set(name, slice);
        slice[side].push(observation);
      }
    }
  }
  const shareOf = (slice: Sides<Observation[]>, side: keyof Sides<unknown>): number =>
    round(slice[side].length / Math.max(1, sample[side].length));
  const kept = [...slices.values()].filter(
    (slice) =>
      slice.current.length >= FEWEST_IN_SLICE &&
      // A value that all of the current traffic has is no slice of it.
      shareOf(slice, "current") < 1,
  );
  const rule = { threshold, comparisons: kept.length };
  const before = observedSums(sample.previous);
  // A new slice has no past of its own, so it is compared with all of the previous traffic.
  const weight = ({ previous, current, share }: Slice): number =>
    share.current * ((previous.value ?? before.sum / Math.max(1, before.n)) - (current.value ?? 0));
  return kept
    .map((slice) => ({
      key: slice.key,
      value: slice.value,
      ...driftBetween(observedSums(slice.previous), observedSums(slice.current), rule),
      share: { previous: shareOf(slice, "previous"), current: shareOf(slice, "current") },
      examples: lowestExamples(slice.current),
    }))
    .sort((a, b) => Number(b.alert) - Number(a.alert) || weight(b) - weight(a))
    .slice(0, SLICES_SHOWN);
}
