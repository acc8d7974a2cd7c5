import { mean, sum } from "simple-statistics";
import { z } from "zod";
import { differenceInterval, pairedDifference } from "./difference.ts";
import { driftBetween } from "./drift.ts";
import { type Observation, observedSums, type Sides } from "./drift-slices.ts";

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
