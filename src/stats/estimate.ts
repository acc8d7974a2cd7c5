import { bisect, mean, sampleCovariance, sampleVariance, variance } from "simple-statistics";
import { z } from "zod";
import type { Sample } from "./confusion.ts";
import { around, Interval, wilson, withoutSpread, Z95 } from "./intervals.ts";
import { clamp, reaches, round, varies } from "./numbers.ts";

const Corrected = z.object({
  mean: z.number(),
  ...Interval.shape,
  lambda: z.number().describe("How far the judge's scores were leant on, from 0 to 1."),
  standardError: z.number(),
  labelsOnly: Interval.extend({ mean: z.number() }),
  judgeOnly: Interval.extend({ mean: z.number() }),
  moreLabelsToHalve: z.number().describe("Further random labels that would halve the interval."),
});
type Corrected = z.infer<typeof Corrected>;

export const Estimate = Corrected.extend({
  labelled: z.number(),
  unlabelled: z.number(),
  passRate: Corrected,
}).meta({
  id: "Estimate",
  description: "What people would have given all of the traffic (prediction-powered, PPI++).",
});
export type Estimate = z.infer<typeof Estimate>;

type IntervalOf = (centre: number, standardError: number, n: number) => Interval;

const scoreInterval: IntervalOf = (centre, error, n) =>
  error < 1e-9 ? withoutSpread(centre, n) : around(centre, Z95 * error);

/** Wilson's, at the number of plain labels that would be as precise; normal ones fail near 0 and 1. */
const rateInterval: IntervalOf = (centre, error, n) =>
  wilson(centre, error < 1e-9 ? n : Math.max(n, (centre * (1 - centre)) / error ** 2));

function alone(values: number[], intervalOf: IntervalOf): Corrected["labelsOnly"] {
  const [centre, n] = [mean(values), values.length];
  return { mean: round(centre), ...intervalOf(centre, Math.sqrt(variance(values) / n), n) };
}

/** PPI++ (Angelopoulos, Duchi and Zrnic, 2023). `judged` are the judge's scores for `labels`. */
function correct(
  labels: number[],
  judged: number[],
  rest: number[],
  intervalOf: IntervalOf,
): Corrected {
  const n = labels.length;
  const covariance = (sampleCovariance(labels, judged) * (n - 1)) / n;
  const scores = judged.concat(rest);
  const slope = varies(scores) ? covariance / sampleVariance(scores) : 0;
  const [ofLabels, ofJudged, ofRest] = [variance(labels), variance(judged), variance(rest)];
  const lambdaAt = (count: number): number => clamp(slope / (1 + count / rest.length));
  const errorAt = (count: number): number => {
    const weight = lambdaAt(count);
    const residual = Math.max(0, ofLabels - 2 * weight * covariance + weight ** 2 * ofJudged);
    return Math.sqrt((weight ** 2 * ofRest) / rest.length + residual / count);
  };
  const [lambda, error] = [lambdaAt(n), errorAt(n)];
  const centre = clamp(mean(labels) + lambda * (mean(rest) - mean(judged)));
  const needed =
    error < 1e-9
      ? 2 * n + Z95 ** 2
      : bisect((count) => errorAt(count) - error / 2, n, 1e12, 100, 0.01);
  return {
    mean: round(centre),
    ...intervalOf(centre, error, n),
    lambda: round(lambda),
    standardError: round(error),
    labelsOnly: alone(labels, intervalOf),
    judgeOnly: alone(rest, intervalOf),
    moreLabelsToHalve: Math.round(needed) - n,
  };
}

/** Valid only for labels drawn at random from the traffic. Null without two labels and a score. */
export function correctedEstimate(
  samples: readonly Sample[],
  unlabelled: number[],
  threshold: number,
): Estimate | null {
  if (samples.length < 2 || unlabelled.length === 0) return null;
  const labels = samples.map(({ expected }) => expected);
  const judged = samples.map(({ actual }) => actual);
  const passes = (scores: number[]): number[] =>
    scores.map((score) => Number(reaches(score, threshold)));
  return {
    ...correct(labels, judged, unlabelled, scoreInterval),
    labelled: samples.length,
    unlabelled: unlabelled.length,
    passRate: correct(passes(labels), passes(judged), passes(unlabelled), rateInterval),
  };
}
