import { extent, mean, median, standardDeviation } from "simple-statistics";
import { z } from "zod";
import { Interval, meanFigure } from "./intervals.ts";
import { round } from "./numbers.ts";

export const ConsensusMethod = z.enum(["mean", "median", "trimmedMean"]);
export type ConsensusMethod = z.infer<typeof ConsensusMethod>;

/** One rater's latest verdict on the subject. */
export interface Rating {
  score: number;
  human: boolean;
  criteria: readonly { key: string; score: number | null }[];
}

export const Consensus = z.object({
  score: z.number().nullable(),
  count: z.number().describe("Raters; only the latest verdict of each counts."),
  method: ConsensusMethod,
  interval: Interval.nullable().describe("Of the raters' mean."),
  stdDev: z.number().nullable(),
  range: z.number().nullable().describe("Highest score minus lowest."),
  humanMean: z.number().nullable(),
  aiMean: z.number().nullable(),
  criteria: z.array(z.object({ key: z.string(), mean: z.number().nullable(), count: z.number() })),
});
export type Consensus = z.infer<typeof Consensus>;

function trimmedMean(scores: number[]): number {
  const dropped = Math.floor(scores.length / 10);
  return mean(scores.toSorted((a, b) => a - b).slice(dropped, scores.length - dropped));
}

function range(scores: number[]): number {
  const [lowest, highest] = extent(scores);
  return highest - lowest;
}

const COMBINE = { mean, median, trimmedMean };

function summary(
  scored: readonly { score: number | null }[],
  combine: (scores: number[]) => number,
): number | null {
  const scores = scored.flatMap(({ score }) => score ?? []);
  return scores.length === 0 ? null : round(combine(scores));
}

export function consensus(ratings: readonly Rating[], method: ConsensusMethod): Consensus {
  const byKey = Map.groupBy(
    ratings.flatMap(({ criteria }) => criteria),
    ({ key }) => key,
  );
  const byKind = Map.groupBy(ratings, ({ human }) => human);
  return {
    score: summary(ratings, COMBINE[method]),
    count: ratings.length,
    method,
    interval: meanFigure(ratings.map(({ score }) => score)).interval,
    stdDev: summary(ratings, standardDeviation),
    range: summary(ratings, range),
    humanMean: summary(byKind.get(true) ?? [], mean),
    aiMean: summary(byKind.get(false) ?? [], mean),
    criteria: Array.from(byKey, ([key, results]) => ({
      key,
      mean: summary(results, mean),
      count: results.filter(({ score }) => score !== null).length,
    })),
  };
}
