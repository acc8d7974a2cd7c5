// The hardest cells of bench/interval-coverage.ts.
import { expect, it } from "vitest";
import { AGREEMENT, coverage, ESTIMATES, PLAIN } from "../../bench/support/coverage.ts";
import { draw, population, simpleDesign, UNEVEN } from "../../bench/support/populations.ts";
import { times } from "../../bench/support/simulation.ts";
import { raterAgreement } from "../../src/stats/agreement.ts";
import { meanFigure, rateFromSums, shareFigure } from "../../src/stats/intervals.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { clusteredSums } from "../../src/stats/sums.ts";

const MEASURES = { ...ESTIMATES, ...PLAIN, ...AGREEMENT };
const holds = ({ low, high }, truth) => low <= truth && truth <= high;
const shareOf = (runs, trial) => times(runs, trial).filter(Boolean).length / runs;

it.each([
  ["corrected pass rate", 0.95, 40, "pass or fail", "catches half"],
  ["corrected pass rate", 0.5, 100, "pass or fail", "near perfect"],
  ["corrected mean", 0.95, 40, "close, or near 0", "catches half"],
  ["mean, labels alone", 0.95, 20, "close, or near 0", "useless"],
  ["a mean", 0.99, 100, "close, or near 0", "useless"],
  ["kappa", 0.9, 40, "pass or fail", "catches half"],
  ["bias", 0.95, 40, "close, or near 0", "catches half"],
  ["mean error", 0.9, 20, "five levels", "near perfect"],
  ["pearson", 0.95, 40, "close, or near 0", "catches half"],
  ["spearman", 0.95, 100, "pass or fail", "catches half"],
  ["kendall", 0.95, 100, "pass or fail", "lenient"],
])("%s covers at a pass rate of %f with %i labels (%s; %s)", (name, rate, labels, scale, judge) => {
  const design = simpleDesign(population(rate, scale, judge), labels, 200);
  expect(coverage(MEASURES[name], design, 300, name).share).toBeGreaterThanOrEqual(0.93);
});

it.each([
  ["corrected pass rate", "100 of 200, then 20 of 2,000"],
  ["corrected pass rate", "45 of 160 skipped, all failing"],
  ["corrected pass rate", "6 of 200 skipped, all failing"],
  ["agreement", "200 of 2,000 good, 4 of 400 bad"],
  ["kappa", "200 of 2,000 good, 4 of 400 bad"],
])("%s covers with %s", (name, design) => {
  expect(coverage(MEASURES[name], UNEVEN[design], 300, name).share).toBeGreaterThanOrEqual(0.93);
});

it.each([20, 21, 26, 40, 100, 400])(
  "a rate or mean of %i 0s and 1s covers, summed exactly",
  (n) => {
    const rates = times(n + 1, (hits) => shareFigure(hits, n).interval);
    const means = times(n + 1, (hits) => meanFigure(times(n, (i) => Number(i < hits))).interval);
    const covered = (intervals, rate) => {
      let [chance, total] = [(1 - rate) ** n, 0];
      for (const [hits, interval] of intervals.entries()) {
        if (holds(interval, rate)) total += chance;
        chance *= ((n - hits) / (hits + 1)) * (rate / (1 - rate));
      }
      return total;
    };
    for (const intervals of [rates, means]) {
      const worst = Math.min(...times(500, (step) => covered(intervals, (step + 1) / 1000)));
      expect(worst).toBeGreaterThanOrEqual(0.93);
    }
  },
);

it("a rate covers when a few subjects are judged far more often than the rest", () => {
  const random = seededRandom(1);
  const subject = () => Array(random() < 0.1 ? 20 : 1).fill(Number(random() < 0.95));
  const trial = () => holds(rateFromSums(clusteredSums(times(100, subject))).interval, 0.95);
  expect(shareOf(300, trial)).toBeGreaterThanOrEqual(0.93);
});

it("the agreement of raters covers when nearly all subjects pass", () => {
  const [whole, random] = [population(0.9, "pass or fail", "catches half"), seededRandom(2)];
  const alpha = (samples) =>
    raterAgreement(
      samples.map(({ expected, actual }) => new Map(Object.entries({ expected, actual }))),
    ).alphaInterval;
  const truth = alpha(whole.flatMap((cell) => Array(Math.round(cell.weight * 1000)).fill(cell)));
  const trial = () => holds(alpha(draw(whole, 20, random)).interval, truth.value);
  expect(shareOf(200, trial)).toBeGreaterThanOrEqual(0.93);
});
