// Simulated traffic whose truth is known, and ways to label it.
import { sum } from "simple-statistics";
import type { LabelledScore } from "../../src/stats/confusion.ts";
import { oneStratum, type Stratum } from "../../src/stats/estimate.ts";
import type { Random } from "../../src/stats/random.ts";
import { times } from "./simulation.ts";

export const THRESHOLD = 0.6;

/** The scores that passing and failing subjects get, each as likely as the others. */
export const SCALES = {
  "pass or fail": { pass: [1], fail: [0] },
  "five levels": { pass: [0.75, 1], fail: [0, 0.25, 0.5] },
  "close, or near 0": { pass: [0.8, 0.85, 0.9, 0.95], fail: [0, 0.1] },
};

/** The shares of people's failures and passes that a judge fails, and of scores that it copies. */
export const JUDGES = {
  "near perfect": { catches: 0.98, wrongs: 0.01, copies: 0.9 },
  "catches half": { catches: 0.5, wrongs: 0, copies: 0.6 },
  lenient: { catches: 0.2, wrongs: 0.005, copies: 0.4 },
  harsh: { catches: 0.99, wrongs: 0.3, copies: 0.4 },
  useless: { catches: 0.2, wrongs: 0.2, copies: 0 },
};

/** Every pair of scores that can occur, weighted by its chance. */
export type Population = (LabelledScore & { weight: number })[];

export function population(
  passRate: number,
  scale: keyof typeof SCALES,
  judge: keyof typeof JUDGES,
): Population {
  const [{ pass, fail }, { catches, wrongs, copies }] = [SCALES[scale], JUDGES[judge]];
  const cells = (people: number[], judged: number[], chance: number): Population => {
    const copied = people === judged ? copies : 0;
    return people.flatMap((expected) =>
      judged.map((actual) => {
        const given = (1 - copied) / judged.length + (actual === expected ? copied : 0);
        return { expected, actual, weight: (chance / people.length) * given };
      }),
    );
  };
  return [
    ...cells(pass, pass, passRate * (1 - wrongs)),
    ...cells(pass, fail, passRate * wrongs),
    ...cells(fail, fail, (1 - passRate) * catches),
    ...cells(fail, pass, (1 - passRate) * (1 - catches)),
  ].filter(({ weight }) => weight > 0);
}

export function draw(from: Population, count: number, random: Random): LabelledScore[] {
  const plain = from.map(({ expected, actual }) => ({ expected, actual }));
  return times(count, () => {
    let [left, index] = [random(), 0];
    for (; index < from.length - 1; index++) {
      left -= from[index]?.weight ?? 0;
      if (left < 0) break;
    }
    return plain[index] as LabelledScore;
  });
}

/** Traffic, and a way to label it. */
export interface Design {
  whole: Population;
  /** Whether every subject had a chance of a label. */
  isComplete: boolean;
  strata: (random: Random) => Stratum[];
  samples: (random: Random) => LabelledScore[];
}

export function simpleDesign(whole: Population, labels: number, unlabelled = 0): Design {
  const samples = (random: Random): LabelledScore[] => draw(whole, labels, random);
  const scores = (random: Random): number[] =>
    draw(whole, unlabelled, random).map(({ actual }) => actual);
  return {
    whole,
    isComplete: true,
    samples,
    strata: (random) => oneStratum(samples(random), scores(random)),
  };
}

export interface Part {
  of: Population;
  size: number;
  drawn: number;
  /** The chances that people skip a subject that they would fail, and one that they would pass. */
  skips?: [number, number];
}

const MOST_UNLABELLED = 500;

export function stratifiedDesign(parts: Part[]): Design {
  const total = sum(parts.map(({ size }) => size));
  const stratum = (
    { of, size, drawn, skips = [0, 0] }: Part,
    random: Random,
  ): Stratum & { labelled: LabelledScore[] } => {
    const labelled = draw(of, drawn, random).filter(
      (one) => random() >= skips[one.expected >= THRESHOLD ? 1 : 0],
    );
    const unlabelled = draw(of, Math.min(size - drawn, MOST_UNLABELLED), random);
    return { size, labelled, skipped: drawn - labelled.length, unlabelled };
  };
  return {
    whole: parts.flatMap(({ of, size }) =>
      of.map((cell) => ({ ...cell, weight: (cell.weight * size) / total })),
    ),
    isComplete: parts.every(({ drawn, skips }) => drawn > 0 && !skips),
    strata: (random) => parts.map((part) => stratum(part, random)),
    samples: (random) =>
      parts.flatMap(({ of, size, drawn }) =>
        draw(of, drawn, random).map((one) => ({ ...one, weight: size / drawn })),
      ),
  };
}

const graded = (passRate: number, judge: keyof typeof JUDGES): Population =>
  population(passRate, "five levels", judge);

/** Draws that are not one simple random sample. */
export const UNEVEN = {
  "100 of 200, then 20 of 2,000": stratifiedDesign([
    { of: graded(0.9, "catches half"), size: 200, drawn: 100 },
    { of: graded(0.6, "catches half"), size: 2000, drawn: 20 },
  ]),
  "200 of 2,000 good, 4 of 400 bad": stratifiedDesign([
    { of: graded(0.98, "catches half"), size: 2000, drawn: 200 },
    { of: graded(0.5, "catches half"), size: 400, drawn: 4 },
  ]),
  "1 of each of 30 days": stratifiedDesign(
    times(30, (day) => ({
      of: graded(0.99 - day / 100, "catches half"),
      size: 10 + 3 * day,
      drawn: 1,
    })),
  ),
  "45 of 160 skipped, all failing": stratifiedDesign([
    { of: graded(0.7, "catches half"), size: 2000, drawn: 160, skips: [45 / 48, 0] },
  ]),
  "6 of 200 skipped, all failing": stratifiedDesign([
    { of: graded(0.9, "catches half"), size: 2000, drawn: 200, skips: [0.3, 0] },
  ]),
  "a failing tenth never drawn": stratifiedDesign([
    { of: graded(0.9, "catches half"), size: 1800, drawn: 100 },
    { of: graded(0, "catches half"), size: 200, drawn: 0 },
  ]),
};
