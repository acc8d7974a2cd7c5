// Each 95% interval, the truth that it should hold, and how often it does.
import { agreementChange } from "../../src/stats/agreement-change.ts";
import { type LabelledScore, passFailFigures, tableOf } from "../../src/stats/confusion.ts";
import { type Correlation, correlationFigure } from "../../src/stats/correlation.ts";
import { correctedEstimate, type Estimate } from "../../src/stats/estimate.ts";
import {
  type Figure,
  type Interval,
  meanFromSums,
  rateFromSums,
  weightedMeanFigure,
} from "../../src/stats/intervals.ts";
import { type Random, seededRandom } from "../../src/stats/random.ts";
import { sumsOf } from "../../src/stats/sums.ts";
import { weightedMean, weightOf } from "../../src/stats/weights.ts";
import { type Design, type Population, THRESHOLD } from "./populations.ts";

const passes = ({ expected }: LabelledScore): number => Number(expected >= THRESHOLD);
const score = ({ expected }: LabelledScore): number => expected;
const gap = ({ expected, actual }: LabelledScore): number => actual - expected;

type Input = "scores" | "judge" | "unlabelled";

export interface Measure {
  /** What it depends on, besides people's pass or fail. */
  reads: Input[];
  truth: (whole: Population) => number | null;
  interval: (design: Design, random: Random) => Interval | null | undefined;
}

function estimated(
  value: (one: LabelledScore) => number,
  pick: (estimate: Estimate) => Interval,
  ...reads: Input[]
): Measure {
  return {
    reads,
    truth: (whole) => weightedMean(whole, value),
    interval: ({ strata }, random) => {
      const estimate = correctedEstimate(strata(random), THRESHOLD);
      return estimate && pick(estimate);
    },
  };
}

function measured(
  figure: (samples: LabelledScore[]) => Figure,
  reads: Input[] = ["judge", "scores"],
): Measure {
  return {
    reads,
    truth: (whole) => figure(whole).value,
    interval: ({ samples }, random) => figure(samples(random)).interval,
  };
}

function plain(
  value: (one: LabelledScore) => number,
  figure: typeof meanFromSums,
  ...reads: Input[]
): Measure {
  return {
    ...measured((samples) => figure(sumsOf(samples.map(value))), reads),
    truth: (whole) => weightedMean(whole, value),
  };
}

const passFail = (name: keyof ReturnType<typeof passFailFigures>): Measure =>
  measured((samples) => passFailFigures(tableOf(samples, THRESHOLD))[name], ["judge"]);

const correlation = (kind: Correlation): Measure =>
  measured((all) =>
    correlationFigure(
      kind,
      all.map(score),
      all.map(({ actual }) => actual),
      all.map(weightOf),
    ),
  );

/** A second judge that mends half of the first one's mistakes, and spoils 1 in 100 of the rest. */
const PAIRED_CHANGE: Measure = {
  reads: ["judge"],
  truth: (whole) => weightedMean(whole, (one) => (agrees(one) ? -0.01 : 0.5)),
  interval: ({ samples }, random) => {
    const cases = samples(random).map((one) => {
      const right = random() < (agrees(one) ? 0.99 : 0.5);
      return {
        id: "",
        expected: 1,
        baseline: Number(agrees(one)),
        candidate: Number(right),
        weight: one.weight,
      };
    });
    return agreementChange(cases, THRESHOLD).change.interval;
  },
};

function agrees({ expected, actual }: LabelledScore): boolean {
  return expected >= THRESHOLD === actual >= THRESHOLD;
}

export const ESTIMATES = {
  "corrected pass rate": estimated(passes, ({ passRate }) => passRate, "judge", "unlabelled"),
  "corrected mean": estimated(score, (estimate) => estimate, "judge", "unlabelled", "scores"),
  "pass rate, labels alone": estimated(passes, ({ passRate }) => passRate.labelsOnly),
  "mean, labels alone": estimated(score, ({ labelsOnly }) => labelsOnly, "scores"),
};

export const PLAIN = {
  "a rate": plain(passes, rateFromSums),
  "a mean": plain(score, meanFromSums, "scores"),
};

export const AGREEMENT = {
  agreement: passFail("agreement"),
  kappa: passFail("kappa"),
  "failure recall": passFail("failureRecall"),
  "failure precision": passFail("failurePrecision"),
  bias: measured((samples) => weightedMeanFigure(samples, gap, -1)),
  "mean error": measured((samples) => weightedMeanFigure(samples, (one) => Math.abs(gap(one)))),
  pearson: correlation("pearson"),
  spearman: correlation("spearman"),
  kendall: correlation("kendall"),
  "paired change": PAIRED_CHANGE,
};

/** Of `runs` intervals, the share that hold the truth. A sample that gives none is drawn again. */
export function coverage(
  measure: Measure,
  design: Design,
  runs: number,
  seed: string,
): { share: number; width: number } {
  const [truth, random] = [measure.truth(design.whole) ?? Number.NaN, seededRandom(seed)];
  let [given, held, width] = [0, 0, 0];
  while (given < runs) {
    const interval = measure.interval(design, random);
    if (!interval) continue;
    given += 1;
    width += interval.high - interval.low;
    if (interval.low - 1e-6 <= truth && truth <= interval.high + 1e-6) held += 1;
  }
  return { share: held / runs, width: width / runs };
}
