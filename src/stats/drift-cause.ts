import { mean, sum } from "simple-statistics";
import { z } from "zod";
import { differenceInterval, pairedDifference } from "./difference.ts";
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

function observedSums(observations: readonly Observation[]): Sums {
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

/** The judge counts as changed once this share of the verdicts has moved to another judge. */
const LEAST_SHIFT = 0.1;

export const Judge = z.object({
  version: z.string().nullable(),
  evaluator: z.string(),
  model: z.string().nullable(),
  prompts: z.string().nullable(),
  fingerprint: z.string().nullable(),
  count: z.number(),
});
export type Judge = z.infer<typeof Judge>;

export const JudgeChange = z.enum(["version", "evaluator", "model", "prompts", "settings"]);
export type JudgeChange = z.infer<typeof JudgeChange>;

export const Cause = z
  .enum(["subjects", "judge", "both", "unclear"])
  .describe("`unclear`: the judge changed, and no subject or judge is common to both sides.");
export type Cause = z.infer<typeof Cause>;

function shifted({ previous, current }: Sides<Judge[]>, property: keyof Judge): boolean {
  const total = (judges: Judge[]): number => sum(judges.map(({ count }) => count));
  const gains = Array.from(
    Map.groupBy(current, (judge) => judge[property]),
    ([value, judges]) =>
      total(judges) / total(current) -
      total(previous.filter((judge) => judge[property] === value)) / total(previous),
  );
  return sum(gains.filter((gain) => gain > 0)) >= LEAST_SHIFT;
}

/** What differs in how the two sides were judged. */
export function judgeChanges(judges: Sides<Judge[]>): JudgeChange[] {
  if (judges.previous.length === 0) return [];
  const named = (["version", "evaluator", "model", "prompts"] as const).filter((property) =>
    shifted(judges, property),
  );
  // The fingerprint also covers evaluator, model and prompts, so it shows a change of settings only
  // when none of those changed.
  const onlySettings = named.every((name) => name === "version") && shifted(judges, "fingerprint");
  return onlySettings ? [...named, "settings"] : named;
}

function byContent(observations: readonly Observation[]): Map<string, number[]> {
  const groups = Map.groupBy(observations, ({ digest }) => digest);
  return new Map(Array.from(groups, ([digest, all]) => [digest, all.map(({ score }) => score)]));
}

/** The mean drop on the subjects that both sides judged, where it is beyond noise; otherwise 0. */
function dropOnSameSubjects(sample: Sides<readonly Observation[]>): number {
  const before = byContent(sample.previous);
  const drops = [...byContent(sample.current)].flatMap(([digest, scores]) => {
    const earlier = before.get(digest);
    return earlier ? mean(earlier) - mean(scores) : [];
  });
  const difference = pairedDifference(drops);
  return difference && differenceInterval(difference).low > 0 ? difference.value : 0;
}

function dropsUnderSameJudge({ previous, current }: Sides<readonly Observation[]>): boolean {
  const before = Map.groupBy(previous, ({ judge }) => judge);
  const shared = [...Map.groupBy(current, ({ judge }) => judge)].filter(([one]) => before.has(one));
  const rule = { threshold: 0, comparisons: shared.length };
  return shared.some(
    ([judge, after]) =>
      driftBetween(observedSums(before.get(judge) ?? []), observedSums(after), rule).alert,
  );
}

/**
 * Why a mean fell by `drop`. If identical content scores lower, the judge is the cause, even under
 * an unchanged name, since providers change models in place. A fall under one judge points to the
 * subjects. `withRepeats` includes subjects that were judged again, which no figure counts.
 */
export function causeOfDrop(
  sample: Sides<readonly Observation[]>,
  withRepeats: Sides<readonly Observation[]>,
  drop: number,
  judgeChanged: boolean,
): Cause {
  const byJudge = dropOnSameSubjects(withRepeats);
  if (byJudge > 0) return byJudge >= drop / 2 ? "judge" : "both";
  return !judgeChanged || dropsUnderSameJudge(sample) ? "subjects" : "unclear";
}
